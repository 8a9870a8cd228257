export interface Message {
  subject: string;
  /** The subject that reaches the replica that sent this. */
  replyTo: string;
  /** Absent when this is the transport's own word that nobody was listening to what was sent with `subject` as its `replyTo`. */
  data?: Buffer;
}

/** Resolves once whatever had already been routed to the subscription has been received. */
export type Unsubscribe = () => Promise<void>;

/** At-most-once delivery of small messages, under one service's permissions. */
export interface Transport {
  /** Throws only if the message certainly was not sent. */
  publish(subject: string, replyTo: string, data: Buffer): void;
  /** Resolves, once it is in force, to the way to end it. Of the subscribers that share a `queue`, one gets each message. */
  subscribe(pattern: string, queue: string | undefined, receive: (message: Message) => void): Promise<Unsubscribe>;
  /** Whether a message published now would be sent. */
  readonly connected: boolean;
  /** Sends what was published first. */
  close(): Promise<void>;
}
