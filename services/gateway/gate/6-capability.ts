// Control 6: the run and all its ancestors are open, and the call is within what each, and the token, was given,
// and within the run's plan.

import { tariffOf } from '#contracts/tariffs';
import { coversConnector, whyNotCovered } from '../access/credential.ts';
import { outsidePlan } from '../plans/permits.ts';
import { isOpen } from '../runs/kernel.ts';
import { remedyFor } from '../runs/remedy.ts';
import { findClosed } from '../runs/tree.ts';
import { connectorOf } from '../tenants/catalog.ts';
import type { Refusal } from './denial.ts';
import type { Pass } from './pass.ts';

export function capability(pass: Pass): Refusal | undefined {
  const closed = findClosed(pass.state, pass.run);
  if (closed) {
    const how = isOpen(closed.state) ? 'has expired' : `is ${closed.state}`;
    const remedy = remedyFor(pass.state, closed);
    return { code: 'run_closed', reason: `The run ${how}, so nothing more is admitted. ${remedy}` };
  }
  const { proposer, tool } = pass.proposal;
  if (proposer.connectors && !coversConnector(proposer, connectorOf(tool))) {
    return { code: 'outside_capability', reason: whyNotCovered(proposer) };
  }
  if (pass.run.localOnly && tariffOf(pass.tool.route, pass.proposal.args)?.local === false) {
    return { code: 'outside_capability', rule: 'local-only', reason: "The run's requests go only to local models." };
  }
  const { verdict, rule, reason } = pass.decision.capability;
  return verdict === 'deny' ? { code: 'outside_capability', rule, reason } : outsidePlan(pass);
}
