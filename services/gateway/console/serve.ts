import type { FastifyInstance } from 'fastify';
import type { BuiltInProvider } from '../access/built-in-provider.ts';
import type { OutsideSettings } from '../access/outside-settings.ts';
import type { Tokens } from '../access/tokens.ts';
import type { Parts } from '../parts.ts';
import { serveFiles } from './files.ts';
import { consoleClient } from './issuer.ts';
import { serveSignIn } from './sign-in.ts';

interface Needs extends Pick<Parts, 'db' | 'log' | 'origin'> {
  tokens: Tokens;
  provider: BuiltInProvider;
  outsideSettings?: OutsideSettings;
}

/** Each part has a scope of its own, so that a request to the API pays for neither. */
export async function serveConsole(app: FastifyInstance, needs: Needs): Promise<void> {
  await app.register(serveFiles);
  await app.register((scope) =>
    serveSignIn(scope, { ...needs, now: () => needs.db.now(), clientFor: (address) => consoleClient(needs, address) }),
  );
}
