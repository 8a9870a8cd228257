// The thread on which arguments are checked when that is too slow for the thread that serves requests.
import { type MessagePort, parentPort } from 'node:worker_threads';
import type { JsonObject } from '#contracts/json';
import { limits } from '#contracts/limits';
import { compileToolSchema } from '#infra/tool-schema';

const port = parentPort as MessagePort;

port.on('message', ({ schema, argsText }: { schema: JsonObject; argsText: string }) => {
  port.postMessage(compileToolSchema(schema, false)(JSON.parse(argsText), limits.schemaCheckMs));
});
