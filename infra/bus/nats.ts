import { connect } from '@nats-io/transport-node';
import { permissionsOf, type Service, services } from '#contracts/bus';
import type { Logger } from '../log.ts';
import type { Transport } from './transport.ts';

const NO_RESPONDERS = 503;

export async function connectNats(url: string, service: Service, log: Logger): Promise<Transport> {
  const { host, protocol, username, password } = new URL(url);
  const connection = await connect({
    servers: host,
    name: service,
    ...(protocol === 'tls:' && { tls: {} }),
    ...(username && { user: decodeURIComponent(username), pass: decodeURIComponent(password) }),
    maxReconnectAttempts: -1,
    reconnectTimeWait: 250,
    pingInterval: 5000,
  }).catch((error: Error) => {
    throw new Error(`Cannot connect to NATS at ${host}: ${error.message}`);
  });

  let connected = true;
  void (async () => {
    for await (const status of connection.status()) {
      if (status.type === 'disconnect' || status.type === 'reconnect') connected = status.type === 'reconnect';
      if (status.type === 'error') log.warn({ err: status.error }, 'NATS refused a message');
    }
  })();

  return {
    publish(subject, reply, data) {
      if (!connected) throw new Error('NATS is not connected');
      connection.publish(subject, data, { reply });
    },
    async subscribe(pattern, queue, receive) {
      let refusal: Error | undefined;
      const subscription = connection.subscribe(pattern, {
        queue,
        callback(error, message) {
          if (error) refusal = error;
          else if (message.headers?.code === NO_RESPONDERS) receive({ subject: message.subject, replyTo: '' });
          else {
            const { buffer, byteOffset, length } = message.data;
            receive({
              subject: message.subject,
              replyTo: message.reply ?? '',
              data: Buffer.from(buffer, byteOffset, length),
            });
          }
        },
      });
      await connection.flush();
      if (refusal) throw refusal;
      return () => subscription.unsubscribe();
    },
    close: () => connection.close(),
  };
}

/** The `authorization` block of a NATS server's configuration: one user per service, held to the permission table. */
export function natsAuthorization(credentialsOf: (service: Service) => object): object {
  const users = services.map((service) => {
    const { publish, subscribe } = permissionsOf(service);
    return { ...credentialsOf(service), permissions: { publish: { allow: publish }, subscribe: { allow: subscribe } } };
  });
  return { users };
}
