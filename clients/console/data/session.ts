import { createContext, use } from 'react';
import type { ResponseOf } from '#contracts/operations';
import type { Action } from '#contracts/policy';

export interface Session extends ResponseOf<'getCaller'> {
  /** The person's own, or the one that the operator chose. It does not change while the page is open. */
  tenant: string;
  isOperator: boolean;
  /** What the server says that their roles allow. With `'tenant'`, only if it reaches beyond their own runs. */
  can(action: Action, scope?: 'tenant'): boolean;
}

export const SessionContext = createContext<Session | undefined>(undefined);

export function useSession(): Session {
  return use(SessionContext) as Session;
}
