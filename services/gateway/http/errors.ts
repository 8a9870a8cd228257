import { STATUS_CODES } from 'node:http';
import type { Socket } from 'node:net';
import type { FastifyError, FastifyReply } from 'fastify';
import { Problem } from '#contracts/problems';
import type { Logger } from '#infra/log';

/** Anything but a problem is a bug, which goes to the log and not to the caller. */
export function problemOf(error: unknown, log: Logger, route: string | undefined): Problem {
  if (error instanceof Problem) return error;
  log.error({ err: error, route }, 'a request failed');
  return new Problem('internal', 'The failure is in the log.');
}

function problemOfRoute(error: unknown, reply: FastifyReply, log: Logger): Problem {
  const { statusCode = 500, message } = error as FastifyError;
  if (statusCode >= 500) return problemOf(error, log, reply.request.routeOptions.url);
  if (statusCode !== 413) return new Problem('invalid_request', message);
  const { bodyLimit } = reply.request.routeOptions;
  return new Problem('too_large', `The body is over this route's limit of ${bodyLimit} bytes.`);
}

/** The one place where refusals, faults and bugs reach the wire. */
export function sendProblem(error: unknown, reply: FastifyReply, log: Logger): FastifyReply {
  const problem = (error instanceof Problem ? error : problemOfRoute(error, reply, log)).toJSON();
  if (problem.retryAfterSeconds !== undefined) reply.header('retry-after', problem.retryAfterSeconds);
  if (problem.status === 401) reply.header('www-authenticate', 'Bearer');
  return reply.status(problem.status).type('application/problem+json').send(JSON.stringify(problem));
}

/** For a connection that Fastify does not have. */
export function refuseWith(problem: Problem, socket: Socket): void {
  const { status, retryAfterSeconds } = problem.toJSON();
  const body = JSON.stringify(problem);
  const head = [
    `HTTP/1.1 ${status} ${STATUS_CODES[status]}`,
    'connection: close',
    'content-type: application/problem+json',
    `content-length: ${Buffer.byteLength(body)}`,
    ...(retryAfterSeconds === undefined ? [] : [`retry-after: ${retryAfterSeconds}`]),
  ];
  if (socket.writable) socket.write(`${head.join('\r\n')}\r\n\r\n${body}`);
  socket.destroy();
}

/** For what never became a request: broken HTTP, or headers over Node's limit. */
export function refuseConnection(error: Error, socket: Socket): void {
  refuseWith(new Problem('invalid_request', `The request could not be read: ${error.message}.`), socket);
}
