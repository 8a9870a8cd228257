import { UserSearch } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { Route, Switch } from 'wouter';
import { useSession } from '../../data/session.ts';
import { Button } from '../../ui/button.tsx';
import { Input } from '../../ui/form.tsx';
import { Card, PageHeader } from '../../ui/page.tsx';
import { Empty } from '../../ui/states.tsx';
import { Tabs } from '../../ui/tabs.tsx';
import { Text } from '../../ui/text.tsx';
import { Erasures } from './erasures.tsx';
import styles from './memory.module.css';
import { Shelf } from './shelf.tsx';

function SomeoneElses(): ReactNode {
  const [owner, setOwner] = useState<string>();
  return (
    <>
      <form
        className={styles.bar}
        onSubmit={(event) => {
          event.preventDefault();
          setOwner(`${new FormData(event.currentTarget).get('owner')}`);
        }}
      >
        <Input
          label="Whose memory"
          name="owner"
          required
          autoComplete="off"
          autoCapitalize="off"
          placeholder="The name that their runs are opened under"
        />
        <Button type="submit">Open</Button>
      </form>
      {owner === undefined ? (
        <Card flush>
          <Empty icon={UserSearch} title="Name a person">
            The ledger records that you looked, and at whose memory.
          </Empty>
        </Card>
      ) : (
        <Shelf
          key={owner}
          whose={{ owner }}
          title={
            <>
              Memories of <Text>{owner}</Text>
            </>
          }
        />
      )}
    </>
  );
}

export default function Memory(): ReactNode {
  const { can } = useSession();
  const tabs = [
    { href: '/memory', label: 'Yours', isShown: true, page: <Shelf whose={{}} title="Your memories" /> },
    {
      href: '/memory/knowledge',
      label: 'Knowledge',
      isShown: can('knowledge.write'),
      page: <Shelf whose={{ knowledge: true }} title="What the whole tenant shares" />,
    },
    { href: '/memory/others', label: "Someone else's", isShown: can('memory.read', 'tenant'), page: <SomeoneElses /> },
    { href: '/memory/erasures', label: 'Erasures', isShown: can('person.erase'), page: <Erasures /> },
  ].filter(({ isShown }) => isShown);
  return (
    <>
      <PageHeader
        title="Memory"
        description="What agents remember from one run to the next, and where each memory came from."
      />
      {tabs.length > 1 && <Tabs label="Memory" tabs={tabs} />}
      <Switch>
        {tabs.toReversed().map(({ href, page }) => (
          <Route key={href} path={`${href}/*?`}>
            <div key={href} className="stack">
              {page}
            </div>
          </Route>
        ))}
      </Switch>
    </>
  );
}
