import { permissionsOf, type Service } from '#contracts/bus';
import type { Message, Transport } from './transport.ts';

interface Subscription {
  pattern: RegExp;
  queue: string | undefined;
  receive: (message: Message) => void;
}

function compile(patterns: string[]): RegExp {
  const sources = patterns.map((pattern) =>
    pattern.replaceAll('.', '\\.').replaceAll('*', '[^.>]+').replace(/>$/, '.+'),
  );
  return new RegExp(`^(?:${sources.join('|')})$`);
}

/** The embedded bus. It keeps NATS's rules: subjects, queue groups, permissions, and bytes rather than objects. */
export class InProcessHub {
  readonly #subscriptions = new Set<Subscription>();

  connect(service: Service): Transport {
    const permissions = permissionsOf(service);
    const [mayPublish, maySubscribe] = [compile(permissions.publish), compile(permissions.subscribe)];
    const own: Subscription[] = [];
    return {
      publish: (subject, replyTo, data) => {
        if (!mayPublish.test(subject)) throw new Error(`${service} may not publish to ${subject}`);
        if (!this.#deliver({ subject, replyTo, data })) this.#deliver({ subject: replyTo, replyTo: '' });
      },
      subscribe: async (pattern, queue, receive) => {
        if (!maySubscribe.test(pattern)) throw new Error(`${service} may not subscribe to ${pattern}`);
        const subscription = { pattern: compile([pattern]), queue, receive };
        own.push(subscription);
        this.#subscriptions.add(subscription);
        return async () => void this.#subscriptions.delete(subscription);
      },
      connected: true,
      close: async () => {
        for (const subscription of own) this.#subscriptions.delete(subscription);
      },
    };
  }

  #deliver(message: Message): boolean {
    const chosen = new Map<string | Subscription, Subscription>();
    for (const subscription of this.#subscriptions) {
      if (subscription.pattern.test(message.subject)) chosen.set(subscription.queue ?? subscription, subscription);
    }
    for (const { receive } of chosen.values()) queueMicrotask(() => receive(message));
    return chosen.size > 0;
  }
}
