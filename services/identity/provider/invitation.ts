import { identityLimits } from '#contracts/identity';
import { unlessPlatform } from '../names.ts';
import { INVITATION_PATH, normalUsername } from '../people.ts';
import { type Context, exchangeOf, type Middleware, type Parts } from './context.ts';
import { readForm, show } from './html.ts';
import { rememberBrowser } from './known-browser.ts';
import { passwordForm, passwordSetPage, spentInvitationPage } from './pages.ts';
import { hashPassword } from './passwords.ts';

const { minPasswordLength, maxPasswordLength } = identityLimits;

function faultOf(password: string, again: string, username: string): string | undefined {
  const { length } = [...password];
  if (length < minPasswordLength) return `Use at least ${minPasswordLength} characters.`;
  if (length > maxPasswordLength) return `Use at most ${maxPasswordLength} characters.`;
  if (normalUsername(password) === username) return 'Your password cannot be your username.';
  return password === again ? undefined : 'The two passwords are not the same.';
}

function showSpent(ctx: Context): void {
  ctx.status = 404;
  show(ctx, spentInvitationPage());
}

/** Opening the link spends nothing, since mail scanners and chat previews open links too. */
export function invitationPage({ people, key }: Parts): Middleware {
  return async (ctx, next) => {
    if (!ctx.path.startsWith(`${INVITATION_PATH}/`)) return next();
    const secret = ctx.path.slice(INVITATION_PATH.length + 1);
    const person = await people.findInvited(secret);
    if (!person) return showSpent(ctx);

    const { subject, username } = person;
    const tenant = unlessPlatform(person.tenant);
    const reset = person.password_hash !== null;
    if (ctx.method !== 'POST') return show(ctx, passwordForm({ tenant, username, reset }));

    const form = await readForm(ctx);
    const problem = faultOf(form('password'), form('again'), username);
    if (problem) {
      ctx.status = 400;
      return show(ctx, passwordForm({ tenant, username, reset, problem }));
    }
    const passwordHash = await hashPassword([person.tenant, person.username], form('password'));
    if (!(await people.accept(person, secret, passwordHash))) return showSpent(ctx);
    exchangeOf(ctx).happenings.push({ kind: 'password', tenant, subject, reset });
    rememberBrowser(ctx, key, { ...person, password_hash: passwordHash });
    show(ctx, passwordSetPage({ tenant, username, origin: `${ctx.protocol}://${ctx.host}` }));
  };
}
