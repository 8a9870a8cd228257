import { type ReactNode, useState } from 'react';
import type { ResponseOf } from '#contracts/operations';
import { LinkButton } from '../../../ui/button.tsx';
import { CodeBlock } from '../../../ui/copy.tsx';
import { Input, TextArea } from '../../../ui/form.tsx';
import { Notice } from '../../../ui/states.tsx';
import { StartForm } from './form.tsx';

/** The token is kept in this component alone, so it is gone once the page is left. */
export function OutsideForm(): ReactNode {
  const [run, setRun] = useState<ResponseOf<'openRun'>>();
  if (run?.token) {
    return (
      <>
        <Notice tone="warn" title="Copy the token now">
          It is shown only once. Whoever has it can act as this run's agent until the run ends.
        </Notice>
        <h2>Token</h2>
        <CodeBlock what="the token">{run.token}</CodeBlock>
        <p>
          Your agent sends it as <code>Authorization: Bearer</code>, to <code>{location.origin}/mcp</code> or to{' '}
          <code>POST /v1/effects</code>.
        </p>
        <div className="row">
          <LinkButton kind="primary" href={`/runs/${run.id}`}>
            Watch the run
          </LinkButton>
        </div>
      </>
    );
  }
  return (
    <StartForm
      action="Open a run"
      bodyOf={(fields) => ({
        request: `${fields.get('request')}`,
        tools: `${fields.get('tools')}`.match(/[^\s,]+/g) ?? undefined,
      })}
      onOpened={setRun}
    >
      <TextArea
        name="request"
        label="Request"
        required
        hint="What the agent is asked to do. Approvers see it, and rules can trust the values in it."
      />
      <Input
        name="tools"
        label="Tools (optional)"
        mono
        autoCapitalize="none"
        placeholder="shop.order, crm.*"
        hint="Leave it empty for all that the covenant allows."
      />
    </StartForm>
  );
}
