import type { Socket } from 'node:net';
import type { FastifyError, FastifyReply } from 'fastify';
import { Problem } from '#contracts/problems';
import type { Logger } from '#infra/log';

function problemOf(error: unknown, reply: FastifyReply, log: Logger): Problem {
  if (error instanceof Problem) return error;
  const { statusCode = 500, message } = error as FastifyError;
  if (statusCode === 413) {
    return new Problem(
      'too_large',
      `The body is over this route's limit of ${reply.request.routeOptions.bodyLimit} bytes.`,
    );
  }

  if (statusCode < 500) return new Problem('invalid_request', message);
  log.error({ err: error, route: reply.request.routeOptions.url }, 'a request failed');
  return new Problem('internal', 'The failure is in the log.');
}

/** The one place where refusals, faults and bugs reach the wire. */
export function sendProblem(error: unknown, reply: FastifyReply, log: Logger): FastifyReply {
  const problem = problemOf(error, reply, log).toJSON();
  if (problem.retryAfterSeconds !== undefined) reply.header('retry-after', problem.retryAfterSeconds);
  if (problem.status === 401) reply.header('www-authenticate', 'Bearer');
  return reply.status(problem.status).type('application/problem+json').send(JSON.stringify(problem));
}

/** For what never became a request: broken HTTP, or headers over Node's limit. */
export function refuseConnection(error: Error, socket: Socket): void {
  const body = JSON.stringify(new Problem('invalid_request', `The request could not be read: ${error.message}.`));
  const head = [
    'HTTP/1.1 400 Bad Request',
    'connection: close',
    'content-type: application/problem+json',
    `content-length: ${Buffer.byteLength(body)}`,
  ];
  if (socket.writable) socket.write(`${head.join('\r\n')}\r\n\r\n${body}`);
  socket.destroy();
}
