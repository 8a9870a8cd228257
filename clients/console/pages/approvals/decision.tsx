import { Check, SlidersHorizontal, X } from 'lucide-react';
import { type ReactNode, useEffect, useState } from 'react';
import type { Similar } from '#contracts/allowances';
import type { ApprovalView } from '#contracts/views';
import { messageOf } from '../../../sdk/errors.ts';
import { api, cache } from '../../data/api.ts';
import { Button } from '../../ui/button.tsx';
import { Confirm } from '../../ui/dialog.tsx';
import { Checkbox, Select, TextArea } from '../../ui/form.tsx';
import { Text } from '../../ui/text.tsx';
import { toast } from '../../ui/toast.tsx';
import styles from './approvals.module.css';
import type { Call } from './call.tsx';

/** The second half of a double tap, or a tap meant for what was there before, must not approve anything. */
const ARMS_AFTER_MS = 500;
const REASON_LENGTH = 4000;
const SPANS = { '15m': '15 minutes', '1h': '1 hour', '8h': '8 hours', '1d': '1 day', '7d': '7 days' };

function outcomeOf({ state, calls }: ApprovalView): Parameters<typeof toast> {
  if (state === 'REJECTED') return ['Rejected. Nothing will be done.'];
  if (state === 'PENDING') return ['Your vote is counted. More are needed.'];
  if (calls.some((call) => call.state === 'DENIED')) return ['Approved, but the gate then denied the call.', 'bad'];
  if (calls.some((call) => call.state === 'FAILED')) return ['Approved, but the call failed.', 'bad'];
  if (calls.some((call) => call.state === 'UNKNOWN'))
    return ['Approved. Whether the call took effect is not known.', 'bad'];
  return [calls.every((call) => call.state === 'SUCCEEDED') ? 'Approved, and done.' : 'Approved.'];
}

async function vote(
  decision: 'approve' | 'reject',
  { id, approvedSetHash }: ApprovalView,
  fields?: FormData,
): Promise<void> {
  const reason = fields?.get('reason')?.toString().trim() || undefined;
  try {
    const body = { approvedSetHash, reason, similar: similarIn(fields) };
    const after = await api.call(decision, { params: { id }, body });
    cache.setQueryData(['getApproval', { params: { id } }], after);
    toast(...outcomeOf(after));
  } finally {
    void cache.invalidateQueries();
  }
}

function similarIn(fields: FormData | undefined): Similar | undefined {
  const span = fields?.get('for')?.toString();
  if (!fields || !span) return undefined;
  const free = fields.getAll('free');
  // With nothing freed, an argument that this call lacks may not be added either.
  if (free.length === 0) return { for: span };
  return {
    for: span,
    same: fields
      .getAll('argument')
      .filter((name) => !free.includes(name))
      .map((name) => `args.${name}`),
  };
}

function SimilarFields({ call: { tool, args } }: { call: Call }): ReactNode {
  const [isWanted, setWanted] = useState(false);
  const names = Object.keys(args);
  // A path could not say that such a name must stay the same.
  const canFree = names.length > 0 && names.every((name) => /^[\w-]+$/.test(name));
  return (
    <>
      <Checkbox
        label="Allow similar calls in this run, without asking"
        checked={isWanted}
        onChange={({ target }) => setWanted(target.checked)}
      />
      {isWanted && (
        <Select label="For" name="for" defaultValue="1h">
          {Object.entries(SPANS).map(([span, words]) => (
            <option key={span} value={span}>
              {words}
            </option>
          ))}
        </Select>
      )}
      {isWanted && canFree && (
        <fieldset>
          <legend className="small">
            <strong>Arguments that may differ</strong>
          </legend>
          {names.map((name) => (
            <div key={name}>
              <input type="hidden" name="argument" value={name} />
              <Checkbox name="free" value={name} label={<code>{name}</code>} />
            </div>
          ))}
          <p className="quiet small">
            Tick none to allow only this very call of <Text>{tool}</Text>. Tick any, and the agent may also add
            arguments that are not listed.
          </p>
        </fieldset>
      )}
    </>
  );
}

/** `isSound` is whether the hash is that of what is shown. If not, it can only be rejected. */
export function Decision({ approval, isSound }: { approval: ApprovalView; isSound: boolean }): ReactNode {
  const [asking, ask] = useState<'approve' | 'reject'>();
  const [stage, setStage] = useState<'arming' | 'ready' | 'voting'>('arming');
  useEffect(() => {
    const timer = setTimeout(setStage, ARMS_AFTER_MS, 'ready');
    return () => clearTimeout(timer);
  }, []);

  async function approveNow(): Promise<void> {
    setStage('voting');
    await vote('approve', approval).catch((error: unknown) => toast(messageOf(error), 'bad'));
    setStage('ready');
  }

  const { calls, canAllowSimilar } = approval;
  const all = calls.length > 1 ? ` all ${calls.length}` : '';
  const cannotApprove = !isSound || stage !== 'ready';
  return (
    <>
      <div className={styles.decision}>
        <Button
          kind="quiet"
          icon={SlidersHorizontal}
          label={canAllowSimilar ? 'Approve with a reason, or allow similar calls' : 'Approve with a reason'}
          disabled={cannotApprove}
          onClick={() => ask('approve')}
        >
          <span className="desk-only">{canAllowSimilar ? 'Add a reason, or allow similar' : 'Add a reason'}</span>
        </Button>
        <Button kind="danger" icon={X} disabled={stage === 'voting'} onClick={() => ask('reject')}>
          Reject
        </Button>
        <Button kind="primary" icon={Check} busy={stage === 'voting'} disabled={cannotApprove} onClick={approveNow}>
          Approve{all}
        </Button>
      </div>
      {asking && (
        <Confirm
          title={`${asking === 'approve' ? 'Approve' : 'Reject'} ${all ? `${all.trim()} calls` : 'this call'}`}
          action={asking === 'approve' ? 'Approve' : 'Reject'}
          danger={asking === 'reject'}
          onClose={() => ask(undefined)}
          onConfirm={(fields) => vote(asking, approval, fields)}
        >
          <TextArea
            label="Reason"
            name="reason"
            maxLength={REASON_LENGTH}
            rows={2}
            hint="Optional. It is kept in the ledger, and the agent can read it."
          />
          {asking === 'approve' && canAllowSimilar && calls[0] && <SimilarFields call={calls[0]} />}
        </Confirm>
      )}
    </>
  );
}
