// From a bare address to a session: who is this, and in which tenant?
import { useQuery } from '@tanstack/react-query';
import { type ReactNode, useEffect } from 'react';
import { consolePaths, signInProblems } from '#contracts/console';
import { api } from '../data/api.ts';
import { type Session, SessionContext } from '../data/session.ts';
import { signedOut, signInUrl, signOut } from '../data/sign-in.ts';
import { Button } from '../ui/button.tsx';
import { ErrorNotice } from '../ui/states.tsx';
import { Doorway } from './doorway.tsx';
import { Frame } from './frame.tsx';
import { chooseTenant, TenantList } from './tenants.tsx';

/** Null for an operator who has yet to choose a tenant. */
async function enter(): Promise<Session | null> {
  const caller = await api.call('getCaller');
  const isOperator = caller.tenant === undefined;
  const tenant = caller.tenant ?? chooseTenant((await api.call('listTenants')).items.map((item) => item.tenant));
  if (!tenant) return null;
  api.options.tenant = tenant;
  const can: Session['can'] = (action, scope) =>
    action in caller.actions && (!scope || caller.actions[action] === scope);
  return { ...caller, tenant, isOperator, can };
}

function SignedOut(): ReactNode {
  const code = new URLSearchParams(location.search).get('problem');
  const problem = Object.entries(signInProblems).find(([name]) => name === code)?.[1];
  return (
    <Doorway title={problem ? 'You are not signed in' : 'You are signed out'}>
      <p className="quiet">{problem ?? 'This browser no longer has access to Sluice.'}</p>
      <a className="button" data-kind="primary" href={signInUrl('/')}>
        Sign in
      </a>
    </Doorway>
  );
}

function Entering(): ReactNode {
  // Static: an open page never becomes another person's or another tenant's.
  const { data: session, error, refetch } = useQuery({ queryKey: ['session'], queryFn: enter, staleTime: 'static' });
  const mustSignIn = signedOut.use() && !session;
  useEffect(() => {
    if (mustSignIn) location.replace(signInUrl());
  }, [mustSignIn]);

  if (session)
    return (
      <SessionContext value={session}>
        <Frame />
      </SessionContext>
    );
  if (mustSignIn || (session === undefined && !error)) return null;
  return (
    <Doorway title={error ? 'The console cannot open' : 'Choose a tenant'}>
      {error ? (
        <>
          <ErrorNotice error={error} />
          <Button kind="primary" onClick={() => refetch()}>
            Try again
          </Button>
        </>
      ) : (
        <TenantList path={location.pathname} />
      )}
      <Button kind="quiet" onClick={signOut}>
        Sign out
      </Button>
    </Doorway>
  );
}

export function Entrance(): ReactNode {
  return location.pathname === consolePaths.signedOut ? <SignedOut /> : <Entering />;
}
