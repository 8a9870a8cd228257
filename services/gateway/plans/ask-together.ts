// When one of a plan's calls needs a person, every other that will need one, and whose arguments are known by then,
// is shown with it.
import { limits } from '#contracts/limits';
import { planLimits } from '#contracts/plan';
import type { Caller } from '../access/credential.ts';
import type { Gate } from '../gate/gate.ts';
import { newProposal, type Proposal } from '../gate/proposal.ts';
import type { TenantState } from '../state/tenant-state.ts';
import { type Binder, bindCalls, draftCalls } from './bind.ts';
import { findBlock } from './end.ts';
import {
  acceptedOf,
  callsOf,
  hasEnded,
  type Place,
  type PlannedCall,
  placesOf,
  plannedRun,
  stateOf,
} from './record.ts';
import { stepsOf, type Use, usesOfCalls, usesOfCondition } from './references.ts';
import { StepFault } from './value.ts';

type Ahead = { place: Place; opened?: PlannedCall[]; withCondition: boolean };

/** The other steps whose calls can be known now. */
function stepsAhead(state: TenantState, { run: { id }, index }: Place): Ahead[] {
  const places = placesOf(state, plannedRun(state, id));
  const ended = places.filter(({ row }) => hasEnded(row)).map(({ step }) => step.id);
  const isKnown = (uses: Use[]): boolean => stepsOf(uses).every((read) => ended.includes(read));
  return places
    .filter((place) => place.index !== index && place.step.tool && !hasEnded(place.row))
    .filter((place) => isKnown(usesOfCalls(place.step)) && !findBlock(state, place))
    .map((place) => ({
      place,
      opened: place.row.state === 'RUNNING' ? callsOf(state, place.row) : undefined,
      withCondition: isKnown(usesOfCondition(place.step)),
    }));
}

async function callsAhead(
  binder: Binder,
  caller: Caller,
  { place, opened, withCondition }: Ahead,
): Promise<PlannedCall[]> {
  if (opened) return opened;
  try {
    const drafts = await draftCalls(binder, caller, place, withCondition);
    return drafts === 'skipped' ? [] : await caller.step((state) => bindCalls(state, caller, place, drafts));
  } catch (error) {
    // The step will fail when its turn comes.
    if (error instanceof StepFault) return [];
    throw error;
  }
}

function foreseen(caller: Caller, { step, index }: Place, calls: PlannedCall[]): Proposal[] {
  const { scope: _scope, key: _key, step: _step, ownRunId: _own, rootId: _root, ...credential } = caller;
  return calls.map((call) => ({
    ...newProposal(credential, call.id, step.tool as string, call.args),
    foreseen: { ...call, step, index },
  }));
}

function fitsOneApproval(calls: Proposal[]): boolean {
  const length = calls.reduce((sum, { argsText }) => sum + argsText.length, 0);
  return calls.length <= planLimits.items && length <= limits.argumentBytes;
}

export async function askTogether(
  needs: Binder & { gate: Gate },
  caller: Caller,
  place: Place,
  calls: PlannedCall[],
): Promise<void> {
  const { gate } = needs;
  const { id: runId, plan } = place.run;
  const { ahead, isOff } = await caller.step((state) => ({
    ahead: stepsAhead(state, place),
    isOff: acceptedOf(state, place.run).plan.approvals === 'each',
  }));
  if (isOff || (ahead.length === 0 && calls.length < 2)) return;
  const set = await gate.thoseAsking(caller.tenant, foreseen(caller, place, calls));
  if (set.length === 0) return;

  for (const next of ahead) {
    const asking = await gate.thoseAsking(
      caller.tenant,
      foreseen(caller, next.place, await callsAhead(needs, caller, next)),
    );
    if (fitsOneApproval([...set, ...asking])) set.push(...asking);
  }
  const placeIn = ({ foreseen: call }: Proposal): number => call?.index as number;
  set.sort((one, other) => placeIn(one) - placeIn(other));
  await gate.parkTogether(caller.tenant, (state) => {
    const now = plannedRun(state, runId).plan;
    if (now.revision !== plan.revision || stateOf(now) !== 'RUNNING') return [];
    return set.filter(({ foreseen: call, effectId }) => {
      const row = now.steps[call?.index as number];
      return (
        row?.state === 'PENDING' || (row?.state === 'RUNNING' && callsOf(state, row).some(({ id }) => id === effectId))
      );
    });
  });
}
