// Which model to try next. tla/Fallback.tla says the same, and a test compares the two in every state.

export interface Candidate {
  local: boolean;
  tries: number;
  /** Trying it again cannot help: it refused the request, or the gate refused it. */
  out: boolean;
}

export interface Terms {
  localOnly: boolean;
  triesPerModel: number;
}

/** The least tried, and of those the first. So every model has a turn before any is waited for. */
export function choose<Model extends Candidate>(
  candidates: Model[],
  { localOnly, triesPerModel }: Terms,
): Model | undefined {
  const eligible = candidates.filter(({ local, tries, out }) => !out && tries < triesPerModel && (local || !localOnly));
  const fewest = Math.min(...eligible.map(({ tries }) => tries));
  return eligible.find(({ tries }) => tries === fewest);
}
