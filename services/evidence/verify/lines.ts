import { limits } from '#contracts/limits';
import { Fault } from '#contracts/proof/fault';
import { LineReader } from '#infra/lines';

/** Room for the largest payload with every byte escaped as six, and for its event and proof. */
export const MAX_LINE_BYTES = 7 * limits.resultBytes;

export class EvidenceLines extends LineReader {
  constructor() {
    super(MAX_LINE_BYTES, Fault);
  }
}
