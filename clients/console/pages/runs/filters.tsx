// The list's filters live in the address, so that a view can be bookmarked and Back returns to it.
import { ListFilter } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { useSearchParams } from 'wouter';
import type { InputOf } from '#contracts/operations';
import type { RunState } from '#contracts/views';
import { useApi } from '../../data/api.ts';
import { useSession } from '../../data/session.ts';
import { Button } from '../../ui/button.tsx';
import { Checkbox, Input, Select } from '../../ui/form.tsx';
import styles from './list.module.css';

const STATES = {
  '': 'Any state',
  active: 'Not ended',
  AWAITING_APPROVAL: 'Needs approval',
  COMPLETED: 'Completed',
  FAILED: 'Failed',
  CANCELLED: 'Cancelled',
};

export function useFilters(): { query: InputOf<'listRuns'>['query']; isNarrowed: boolean } {
  const { state, agent, workflow, owner, subRuns } = Object.fromEntries(useSearchParams()[0]);
  const stage = state === 'active' ? { active: true } : { state: state as RunState | undefined };
  return {
    query: { ...stage, agent, workflow, owner, topLevel: !subRuns },
    isNarrowed: Boolean(state || agent || workflow || owner),
  };
}

export function Filters(): ReactNode {
  const { can } = useSession();
  const [search, setSearch] = useSearchParams();
  const given = Object.fromEntries(search);
  const [isOpen, setOpen] = useState(Object.keys(given).some((name) => name !== 'state'));
  const definitions = useApi('listAgents').data?.items ?? [];
  const set = (changes: Record<string, string>): void =>
    setSearch(
      Object.entries({ ...given, ...changes }).filter(([, value]) => value),
      { replace: true },
    );
  const choose = ([kind = 'agent', name = '']: string[]): void => set({ agent: '', workflow: '', [kind]: name });

  return (
    <search className={styles.filters} data-open={isOpen}>
      <Select label="State" hideLabel value={given.state ?? ''} onChange={({ target }) => set({ state: target.value })}>
        {Object.entries(STATES).map(([value, words]) => (
          <option key={value} value={value}>
            {words}
          </option>
        ))}
      </Select>
      <span className="phone-only">
        <Button icon={ListFilter} label="More filters" aria-expanded={isOpen} onClick={() => setOpen(!isOpen)} />
      </span>
      <Select
        label="Agent or workflow"
        hideLabel
        value={given.workflow ? `workflow ${given.workflow}` : `agent ${given.agent ?? ''}`}
        onChange={({ target }) => choose(target.value.split(' '))}
      >
        <option value="agent ">Any agent or workflow</option>
        {definitions.map(({ kind, name }) => (
          <option key={`${kind} ${name}`} value={`${kind} ${name}`}>
            {name} ({kind})
          </option>
        ))}
      </Select>
      {can('run.read', 'tenant') && (
        <form
          onSubmit={(event) => {
            event.preventDefault();
            set({ owner: `${new FormData(event.currentTarget).get('owner')}`.trim() });
          }}
        >
          <Input
            key={given.owner}
            name="owner"
            type="search"
            label="Owner"
            hideLabel
            placeholder="Owner"
            defaultValue={given.owner}
            onBlur={({ target }) => target.form?.requestSubmit()}
          />
        </form>
      )}
      <Checkbox
        label="Include sub-runs"
        checked={Boolean(given.subRuns)}
        onChange={({ target }) => set({ subRuns: target.checked ? 'true' : '' })}
      />
    </search>
  );
}
