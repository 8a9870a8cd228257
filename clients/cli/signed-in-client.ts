import type { InputOf, OperationId } from '#contracts/operations';
import { Problem } from '#contracts/problem';
import { Client, type ClientOptions } from '../sdk/client.ts';

/** Acts on a saved login. A request that is refused for its token did nothing, so it is sent again with a new one. */
export class SignedInClient extends Client {
  override with(changes: Partial<ClientOptions>): Client {
    return new SignedInClient({ ...this.options, ...changes });
  }

  override async send<Id extends OperationId>(id: Id, input?: Partial<InputOf<Id>>): Promise<Response> {
    const { url, token } = this.options;
    try {
      return await super.send(id, input);
    } catch (error) {
      if (!(error instanceof Problem && error.code === 'unauthenticated')) throw error;
      this.options.token = await (await import('./login.ts')).renew(url, token);
      return super.send(id, input);
    }
  }
}
