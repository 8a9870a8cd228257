// Results, how they compare with others, and how they are shown.
import Type, { type Static } from 'typebox';
import { Effort } from '#contracts/evals';
import { Count, Id, Strict } from '#contracts/shapes';
import { type Line, table } from '../output.ts';
import { stateSpan } from '../text/line.ts';

const units = ['steps', 'tokens', 'money'] as const;

/** Its steps, tokens and money are means over the trials. */
const CaseResult = Strict({
  subject: Type.String(),
  name: Type.String(),
  passed: Type.Boolean(),
  passes: Count,
  trials: Type.Integer({ minimum: 1 }),
  ...Effort.properties,
  failures: Type.Array(Strict({ runId: Id, faults: Type.Array(Type.String()) })),
});
export type CaseResult = Static<typeof CaseResult>;

/** What `--json` prints, and a baseline holds. `others` are the baseline's or the rival's. */
export const Results = Strict({
  passed: Type.Boolean(),
  cases: Type.Array(CaseResult),
  others: Type.Optional(Type.Array(CaseResult)),
  regressions: Type.Array(Type.String()),
});
export type Results = Static<typeof Results>;

function counterpartOf({ subject, name }: CaseResult, others: CaseResult[] = []): CaseResult | undefined {
  return others.find((other) => other.subject === subject && other.name === name);
}

function figure(value: number): string {
  return `${value >= 100 ? Math.round(value) : Number(value.toPrecision(3))}`;
}

/** A case that passes less often is a regression. Spending is compared in total, over the cases that both sides ran. */
export function compare(cases: CaseResult[], others: CaseResult[] | undefined, tolerancePercent: number): Results {
  const pairs = cases.flatMap((own) => {
    const other = counterpartOf(own, others);
    return other ? { own, other } : [];
  });
  const regressions = pairs
    .filter(({ own, other }) => own.passes / own.trials < other.passes / other.trials)
    .map(
      ({ own, other }) =>
        `${own.name} passes ${own.passes} of ${own.trials}, against ${other.passes} of ${other.trials}.`,
    );
  // A side that gave up at once would look cheap.
  const comparable = pairs.filter(({ other }) => other.passed);
  for (const unit of units) {
    const totalOf = (side: 'own' | 'other'): number => comparable.reduce((sum, pair) => sum + pair[side][unit], 0);
    const [own, other] = [totalOf('own'), totalOf('other')];
    if (own > other * (1 + tolerancePercent / 100) + Number.EPSILON) {
      regressions.push(`It uses ${figure(own)} of ${unit}, against ${figure(other)}: over ${tolerancePercent}% more.`);
    }
  }
  return { passed: regressions.length === 0 && cases.every(({ passed }) => passed), cases, others, regressions };
}

export function resultLines({ cases, others, regressions }: Results, othersName: string): Line[] {
  const rows = cases.map((own) => {
    const other = counterpartOf(own, others);
    const cell = (show: (result: CaseResult) => string): string => `${show(own)}${other ? ` (${show(other)})` : ''}`;
    return [
      stateSpan(own.passed ? 'ok' : 'FAIL'),
      own.subject,
      own.name,
      cell(({ passes, trials }) => `${passes}/${trials}`),
      ...units.map((unit) => cell((result) => figure(result[unit]))),
    ];
  });
  const failures = cases.flatMap(({ name, failures: failed }) =>
    failed.flatMap(({ runId, faults }) => [
      '',
      `${name}, in ${runId}:`,
      ...faults.flatMap((fault) => fault.split('\n').map((line) => `  ${line}`)),
    ]),
  );
  return [
    ...table(['', 'OF', 'CASE', 'PASSED', 'STEPS', 'TOKENS', 'MONEY'], rows),
    ...(others ? [`In brackets: ${othersName}.`] : []),
    ...failures,
    '',
    ...regressions.map((regression) => `Regression: ${regression}`),
    `${cases.filter(({ passed }) => passed).length} of ${cases.length} cases passed.`,
  ];
}
