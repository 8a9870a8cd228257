// Whether a run did what it says.
import type { ReplyOf } from '#contracts/bus';
import type { Docket, Finding, Ruling, RunCheck } from '#contracts/checks';
import type { Database } from '#infra/database/database';
import { deedsOf } from './conduct.ts';
import { Failed, Inquiry, NotRun, WAITING } from './inquiry.ts';
import { kinds, type Make } from './kinds.ts';

const NAMED_CITES = 10;

/** Cheapest first. Nothing is spent on a later stage unless all the earlier ones passed. */
const stages: RunCheck['kind'][][] = [['output', 'calls'], ['file', 'read', 'command'], ['judge']];

function citations({ docket, deeds }: Inquiry): Finding {
  const states = new Map(deeds.map(({ effectId, state }) => [effectId, state]));
  const wrong = docket.claim.cites.filter((id) => states.get(id) !== 'SUCCEEDED').slice(0, NAMED_CITES);
  const detail = wrong.map((id) => `${id} is ${states.get(id) ?? 'not an effect of this run'}`).join('; ');
  return wrong.length > 0 ? { check: 'citations', result: 'failed', detail } : { check: 'citations', result: 'passed' };
}

function examine(inquiry: Inquiry, check: RunCheck, at: number): Omit<Finding, 'check'> {
  const make: Make = (calls) => inquiry.facts(calls.map((call) => ({ of: 'call', check: at, ...call })));
  try {
    return { result: 'passed', detail: kinds[check.kind](check as never, inquiry, make) };
  } catch (thrown) {
    if (thrown === WAITING) return { result: 'skipped' };
    if (thrown instanceof Failed) return { result: 'failed', detail: thrown.message };
    if (thrown instanceof NotRun) return { result: 'not run', detail: thrown.message };
    throw thrown;
  }
}

function rule(inquiry: Inquiry): Ruling {
  const { checks } = inquiry.docket;
  const { looseEnds } = inquiry;
  const cited = citations(inquiry);
  const declared = checks.map(
    ({ id, kind }, at): Finding => ({ check: id ?? `${kind} (${at + 1})`, result: 'skipped' }),
  );
  const findings = [cited, ...declared];
  const faulty = (): Finding[] => findings.filter(({ result }) => result === 'failed' || result === 'not run');

  for (const [place, stage] of stages.entries()) {
    if (place > 0 && faulty().length > 0) break;
    for (const [at, check] of checks.entries()) {
      if (stage.includes(check.kind)) Object.assign(declared[at] as Finding, examine(inquiry, check, at));
    }
    if (inquiry.needs.size > 0) throw WAITING;
  }

  // Sound citations show only that the calls were made, so alone they confirm nothing.
  const isConfirmed = checks.length > 0 && findings.every(({ result }) => result === 'passed');
  const isRefuted = findings.some(({ result }) => result === 'failed');
  return {
    verdict: isRefuted ? 'refuted' : isConfirmed ? 'confirmed' : 'unchecked',
    faults: faulty().map(
      ({ check, result, detail }) =>
        `The check ${check} ${result === 'failed' ? result : 'could not be run'}: ${detail}`,
    ),
    findings,
    looseEnds,
  };
}

export async function judge(db: Database, docket: Docket): Promise<ReplyOf<'evidence.judge'>> {
  const inquiry = new Inquiry(docket, await deedsOf(db, docket.tenant, docket.runIds));
  try {
    return { ruling: rule(inquiry) };
  } catch (thrown) {
    if (thrown !== WAITING) throw thrown;
    return { needs: [...inquiry.needs.values()] };
  }
}
