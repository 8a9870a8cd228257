import { Check, Undo2 } from 'lucide-react';
import { type ReactNode, useMemo, useRef, useState } from 'react';
import { Link } from 'wouter';
import type { CovenantVersion } from '#contracts/operations/covenant-versions';
import { useSession } from '../../data/session.ts';
import { Badge } from '../../ui/badge.tsx';
import { Button } from '../../ui/button.tsx';
import { useCommands } from '../../ui/commands.ts';
import { Confirm } from '../../ui/dialog.tsx';
import { counted } from '../../ui/format.ts';
import { Card } from '../../ui/page.tsx';
import { Rows } from '../../ui/rows.tsx';
import { ErrorNotice, Notice } from '../../ui/states.tsx';
import { Text } from '../../ui/text.tsx';
import styles from './covenant.module.css';
import { useDraft } from './draft.ts';
import { Editor, type EditorHandle } from './editor.tsx';
import { DownloadFile } from './file.tsx';
import { Review } from './review.tsx';
import { Terms } from './terms.tsx';
import { textOf } from './text.ts';
import { TryCall } from './try-call.tsx';
import { type Finding, useCheck } from './use-check.ts';

function isError({ severity }: Finding): boolean {
  return severity === 'error';
}

function Standing({ findings }: { findings: Finding[] | undefined }): ReactNode {
  if (!findings) return <Badge>Not checked yet</Badge>;
  const errors = findings.filter(isError).length;
  if (errors > 0) return <Badge tone="bad">{counted(errors, 'error')}</Badge>;
  if (findings.length > 0) return <Badge tone="warn">{counted(findings.length, 'warning')}</Badge>;
  return (
    <Badge tone="good" icon={Check}>
      Valid
    </Badge>
  );
}

export default function Edit({ current }: { current: CovenantVersion }): ReactNode {
  const maySave = useSession().can('tenant.apply');
  const [draft, keep] = useDraft();
  const saved = useMemo(() => textOf(current.covenant), [current.covenant]);
  const { text, replaces } = draft ?? { text: saved, replaces: current.version };
  const { findings, sound, failure } = useCheck(text);
  // The rules in words stay on screen while the text is between two sound states.
  const [lastSound, setLastSound] = useState(sound);
  if (sound && sound !== lastSound) setLastSound(sound);
  const [step, setStep] = useState<'review' | 'discard' | 'saved'>();
  const editor = useRef<EditorHandle>(null);
  const isBehind = replaces < current.version;
  const mayReview = Boolean(draft && sound) && !isBehind;
  const review = maySave ? 'Review and save' : 'Simulate';
  useCommands([{ title: review, keys: 'mod+s', run: () => mayReview && setStep('review') }]);

  const actions = (
    <>
      <Button icon={Undo2} disabled={!draft} onClick={() => setStep('discard')}>
        Discard
      </Button>
      <Button kind="primary" disabled={!mayReview} onClick={() => setStep('review')}>
        {review}
      </Button>
    </>
  );
  return (
    <>
      {!maySave && <Notice>You can try a change and simulate it here. Only an admin can save one.</Notice>}
      {step === 'saved' && !draft && (
        <Notice tone="good" title="Saved, and in force">
          <div className="row spread">
            <span>
              The next <code>sluice apply</code> of a file will replace this covenant. Keep your file up to date.
            </span>
            <DownloadFile />
          </div>
        </Notice>
      )}
      {isBehind && (
        <Notice tone="warn" title={`The covenant has changed since you began from version ${replaces}`}>
          <div className="row spread">
            <span>
              <Text>{current.actor}</Text> made{' '}
              <Link href={`/covenant/history/${current.version}`}>version {current.version}</Link>. Your draft does not
              have those changes, and would undo them.
            </span>
            <Button onClick={() => keep({ text, replaces: current.version })}>Go on with my draft</Button>
          </div>
        </Notice>
      )}
      <div className={styles.split}>
        <div className="stack">
          <Card
            flush
            title={
              <span className="row">
                {draft ? 'Unsaved draft' : `Version ${current.version}`}
                <span role="status">
                  <Standing findings={findings} />
                </span>
              </span>
            }
            actions={actions}
          >
            <Editor
              ref={editor}
              text={text}
              findings={findings}
              onChange={(now) => keep(now === saved ? null : { text: now, replaces })}
            />
            {findings?.[0] && (
              <Rows label="Problems">
                {[...findings.entries()].map(([at, { line, severity, message }]) => (
                  <li key={at} className={styles.finding}>
                    <Badge tone={severity === 'error' ? 'bad' : 'warn'}>
                      {severity === 'error' ? 'Error' : 'Warning'}
                    </Badge>
                    <button type="button" className="link" onClick={() => editor.current?.goTo(line)}>
                      Line {line}
                    </button>
                    <span>
                      <Text fold={400}>{message}</Text>
                    </span>
                  </li>
                ))}
              </Rows>
            )}
          </Card>
          <ErrorNotice error={failure} />
          {lastSound && !findings?.some(isError) && <Terms terms={{ ...current, ...lastSound }} />}
        </div>
        <TryCall draft={draft ? { covenant: sound?.covenant } : undefined} />
      </div>
      {step === 'review' && sound && (
        <Review
          covenant={sound.covenant}
          before={saved}
          replaces={replaces}
          hasComments={/(^|\s)#/.test(text)}
          onClose={() => setStep((now) => (now === 'review' ? undefined : now))}
          onSaved={() => {
            keep(null);
            setStep('saved');
          }}
        />
      )}
      {step === 'discard' && (
        <Confirm
          title="Discard your draft?"
          action="Discard"
          danger
          onClose={() => setStep(undefined)}
          onConfirm={async () => keep(null)}
        >
          <p>The editor goes back to version {current.version}.</p>
        </Confirm>
      )}
    </>
  );
}
