// What happened in an hour or a day, in a form that adds up: the tally of a period is the sum of its parts'.
import Big from 'big.js';
import type { Durations, Figures, Ranking } from '#contracts/figures';

/** A duration is counted in a bin that is this much wider than the one below. */
const BIN_GROWTH = 1.04;
/** An agent can make up any number of tools to be denied, so only the commonest names are stored. */
const STORED_NAMES = 300;
const RANKED_NAMES = 10;

class Counter<Key> extends Map<Key, number> {
  add(key: Key, more = 1): void {
    this.set(key, (this.get(key) ?? 0) + more);
  }
}

class Histogram extends Counter<number> {
  /** Bin 0 is for no time at all, and bin 1 for one millisecond. */
  time(ms: number): void {
    this.add(ms < 1 ? 0 : 1 + Math.round(Math.log(ms) / Math.log(BIN_GROWTH)));
  }

  get durations(): Durations | undefined {
    const bins = [...this].sort(([a], [b]) => a - b);
    const count = bins.reduce((sum, [, inBin]) => sum + inBin, 0);
    const percentile = (share: number): number => {
      let below = 0;
      for (const [bin, inBin] of bins) {
        below += inBin;
        if (below >= share * count) return bin === 0 ? 0 : Math.round(BIN_GROWTH ** (bin - 1));
      }
      return 0;
    };
    return count > 0
      ? { count, medianMs: percentile(0.5), p95Ms: percentile(0.95), p99Ms: percentile(0.99) }
      : undefined;
  }
}

export type Decision = 'admitted' | 'denied' | 'asked';
const DROPPED = 'dropped';

/** Decisions by the name of a tool or a rule. A key is the decision, a space and the name. */
class Names extends Counter<string> {
  get stored(): [string, number][] {
    const entries = [...this];
    if (entries.length <= STORED_NAMES) return entries;
    return [...entries.sort(([, a], [, b]) => b - a).slice(0, STORED_NAMES), [DROPPED, 1]];
  }

  get ranking(): Ranking {
    const byName = new Map<string, Ranking['top'][number]>();
    for (const [key, count] of this) {
      if (key === DROPPED) continue;
      const [decision, name] = [key.slice(0, key.indexOf(' ')) as Decision, key.slice(key.indexOf(' ') + 1)];
      byName.set(name, { name, admitted: 0, denied: 0, asked: 0, ...byName.get(name), [decision]: count });
    }
    const sum = ({ admitted, denied, asked }: Record<Decision, number>): number => admitted + denied + asked;
    const ranked = [...byName.values()].sort((a, b) => sum(b) - sum(a) || (a.name < b.name ? -1 : 1));
    return { top: ranked.slice(0, RANKED_NAMES), approximate: this.has(DROPPED) || undefined };
  }
}

const COUNTERS = ['counts', 'controls', 'tools', 'rules', 'waits', 'latencies'] as const;
export type StoredTally = Record<(typeof COUNTERS)[number], [string | number, number][]> & { money: string };

export class Tally {
  readonly counts = new Counter<string>();
  readonly controls = new Counter<number>();
  readonly tools = new Names();
  readonly rules = new Names();
  readonly waits = new Histogram();
  readonly latencies = new Histogram();
  money = Big(0);

  add(other: StoredTally | Tally): this {
    for (const name of COUNTERS) {
      for (const [key, count] of other[name]) (this[name] as Counter<unknown>).add(key, count);
    }
    this.money = this.money.plus(other.money);
    return this;
  }

  toJSON(): StoredTally {
    return {
      counts: [...this.counts],
      controls: [...this.controls],
      tools: this.tools.stored,
      rules: this.rules.stored,
      waits: [...this.waits],
      latencies: [...this.latencies],
      money: this.money.toString(),
    };
  }

  get figures(): Figures {
    const count = (name: keyof Figures): number => this.counts.get(name) ?? 0;
    return {
      runs: count('runs'),
      admitted: count('admitted'),
      denied: count('denied'),
      asked: count('asked'),
      deniedBy: Object.fromEntries(this.controls),
      succeeded: count('succeeded'),
      failed: count('failed'),
      unknown: count('unknown'),
      approved: count('approved'),
      rejected: count('rejected'),
      lapsed: count('lapsed'),
      money: this.money.toNumber(),
      tokens: count('tokens'),
      estimated: count('estimated') > 0 || undefined,
      approvalWait: this.waits.durations,
      latency: this.latencies.durations,
    };
  }
}
