// The thread on which calls are masked, so that a long search holds up no request.
import { createContext, Script } from 'node:vm';
import { type MessagePort, parentPort } from 'node:worker_threads';
import { canonical } from '#contracts/json';
import { maskLimits } from '#contracts/masking';
import { Masker } from './masker.ts';
import type { MaskAnswer, MaskQuestion } from './outgoing.ts';

const port = parentPort as MessagePort;
const sandbox = createContext({});
const runWork = new Script('work()');

port.on('message', ({ masks, key, argsText }: MaskQuestion) => {
  sandbox.work = (): MaskAnswer => {
    const masker = new Masker(masks, key);
    const masked = masker.call(JSON.parse(argsText));
    if (masker.values.size === 0) return 'nothing';
    if (masker.values.size > maskLimits.valuesPerCall) return 'too many';
    return { argsText: canonical(masked), masked: Object.fromEntries(masker.values) };
  };
  // Running out of time ends the thread, which fails the call.
  port.postMessage(runWork.runInContext(sandbox, { timeout: maskLimits.searchMs }));
});
