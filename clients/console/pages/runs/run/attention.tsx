// What a run needs of a person: approvals, its sub-runs' too, and outcomes that nobody knows.
import { type ReactNode, useState } from 'react';
import type { EffectView, RunView } from '#contracts/views';
import { useAction, useApi } from '../../../data/api.ts';
import { Button } from '../../../ui/button.tsx';
import { Confirm } from '../../../ui/dialog.tsx';
import { Checkbox, TextArea } from '../../../ui/form.tsx';
import { dateTime } from '../../../ui/format.ts';
import { Notice } from '../../../ui/states.tsx';
import { Text } from '../../../ui/text.tsx';
import { ApprovalPanel } from '../../approvals/panel.tsx';
import type { RunProps } from './page.tsx';

/** The next appear as these are dealt with. */
const AT_ONCE = 5;

export function Resolve({ effect: { id, tool } }: { effect: Pick<EffectView, 'id' | 'tool'> }): ReactNode {
  const [isOpen, setOpen] = useState(false);
  const { mutateAsync } = useAction('resolveEffect', { done: 'Resolved' });
  const resolve = (fields: FormData): Promise<unknown> =>
    mutateAsync({
      params: { id },
      body: { state: fields.get('state') as 'SUCCEEDED' | 'FAILED', reason: `${fields.get('reason')}` },
    });
  return (
    <>
      <Button small onClick={() => setOpen(true)}>
        Resolve
      </Button>
      {isOpen && (
        <Confirm
          title="Did this call happen?"
          action="Record the outcome"
          onConfirm={resolve}
          onClose={() => setOpen(false)}
        >
          <p>
            Look in the system behind{' '}
            <code>
              <Text>{tool}</Text>
            </code>
            . The call's id, which an HTTP tool is sent as its Idempotency-Key, is <code>{id}</code>. Nothing is sent
            again.
          </p>
          <fieldset aria-label="Outcome">
            <Checkbox type="radio" name="state" value="SUCCEEDED" required label="It happened" />
            <Checkbox type="radio" name="state" value="FAILED" required label="It did not happen" />
          </fieldset>
          <TextArea
            name="reason"
            label="How do you know?"
            required
            maxLength={4000}
            hint="It is kept in the ledger, with your name."
          />
        </Confirm>
      )}
    </>
  );
}

function Pending({ runId }: { runId: string }): ReactNode {
  const pending = useApi('listApprovals', { query: { runId, state: 'PENDING', limit: AT_ONCE } }, { live: true });
  return pending.data?.items.map((approval) => <ApprovalPanel key={approval.id} approval={approval} />);
}

/** Of a run, and of its descendants. */
function Approvals({ run: { id, state } }: { run: RunView }): ReactNode {
  const children = useApi('listRuns', { query: { parentId: id, active: true, limit: AT_ONCE } }, { live: true });
  return (
    <>
      {state === 'AWAITING_APPROVAL' && <Pending runId={id} />}
      {children.data?.items.map((child) => (
        <Approvals key={child.id} run={child} />
      ))}
    </>
  );
}

export function Attention({ run, can }: RunProps): ReactNode {
  const unknown = useApi('listEffects', { query: { runId: run.id, state: 'UNKNOWN', limit: AT_ONCE } }, { live: true });
  return (
    <>
      {unknown.data?.items.map((effect) => (
        <Notice key={effect.id} tone="warn" title="An outcome is unknown">
          <div className="row spread">
            <p>
              The call of{' '}
              <code>
                <Text>{effect.tool}</Text>
              </code>{' '}
              on {dateTime(effect.proposedAt)} may have happened.
              {!can.resolve && ' An approver or an admin can say whether it did.'}
            </p>
            {can.resolve && <Resolve effect={effect} />}
          </div>
        </Notice>
      ))}
      {!run.sealedAt && <Approvals run={run} />}
    </>
  );
}
