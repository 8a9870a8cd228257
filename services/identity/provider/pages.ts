// Every page that the provider shows.
import { consolePaths } from '#contracts/console';
import { identityLimits } from '#contracts/identity';
import { type Html, html, type Page } from './html.ts';
import { routes } from './routes.ts';
import { WINDOW_MINUTES } from './throttle.ts';

export const TOO_MANY = `There have been too many attempts. Try again in ${WINDOW_MINUTES} minutes.`;

const verbatim = html`autocapitalize="none" autocorrect="off" spellcheck="false"`;

interface Who {
  /** Absent for the operator. */
  tenant: string | undefined;
  username: string;
}

function alert(problem: string | undefined): Html | undefined {
  return problem ? html`<p role="alert">${problem}</p>` : undefined;
}

/** Where the client is, which is all that Sluice knows of one that registered itself. */
function whereabouts(returnsTo: string): Html {
  const { protocol, host } = new URL(returnsTo);
  if (protocol === 'https:') return html`the site <strong>${host}</strong>`;
  if (protocol === 'http:') return html`a program on <strong>this computer</strong>`;
  return html`the app that opens <strong>${protocol}</strong> links on this device`;
}

interface AgentRequest {
  isStranger: boolean;
  /** Absent if it asks for all of them. */
  connectors?: string[];
}

function agentTerms(app: string, returnsTo: string | undefined, { isStranger, connectors }: AgentRequest): Html {
  const tools = connectors ? html`only the tools of <strong>${connectors.join(', ')}</strong>` : 'the tools';
  return html`<p><strong>${app}</strong> asks to work as your agent, in a run that you own.</p>
<ul>
<li>It can call ${tools} that your tenant's rules allow, with any accounts that you have linked, and read what they return.</li>
<li>It cannot approve calls, change settings or see your other runs.</li>
<li>You can cancel its run, or disconnect it, at any time.</li>
</ul>
<p>${isStranger && 'The app chose that name itself. '}${returnsTo && html`Access goes to ${whereabouts(returnsTo)}. `}Go on only if you
began this yourself.</p>`;
}

export function signInForm(page: {
  app: string;
  /** Set if the app is to be the person's agent, and not the person. */
  agent?: AgentRequest;
  ownTenant: string | undefined;
  returnsTo: string | undefined;
  tenant: string;
  username: string;
  problem?: string;
}): Page {
  const { app, agent, ownTenant, returnsTo, tenant, username, problem } = page;
  const focus = username ? 'password' : ownTenant || tenant ? 'username' : 'tenant';
  const focusIf = (field: string): Html | false => field === focus && html` autofocus`;
  const tenantField = html`<label for="tenant">Tenant</label>
<p class="hint" id="tenant-hint">${agent ? 'The name in your invitation.' : 'The operator leaves this empty.'}</p>
<input id="tenant" name="tenant" value="${tenant}" aria-describedby="tenant-hint" ${verbatim}${focusIf('tenant')}>`;
  return {
    title: `${agent ? 'Connect an agent' : 'Sign in'}${ownTenant ? ` to ${ownTenant}` : ''}`,
    leadsTo: returnsTo,
    body: html`${agent ? agentTerms(app, returnsTo, agent) : html`<p>This lets <strong>${app}</strong> act as you.</p>`}
${alert(problem)}
<form method="post">
${!ownTenant && tenantField}
<label for="username">Username</label>
<input id="username" name="username" value="${username}" autocomplete="username" required ${verbatim}${focusIf('username')}>
<label for="password">Password</label>
<input id="password" name="password" type="password" autocomplete="current-password" required${focusIf('password')}>
${
  agent
    ? html`<button>Sign in and connect</button>
<button name="refuse" value="yes" formnovalidate>Refuse</button>`
    : html`<button>Sign in</button>`
}
</form>`,
  };
}

export function passwordForm({ tenant, username, reset, problem }: Who & { reset: boolean; problem?: string }): Page {
  const { minPasswordLength } = identityLimits;
  const welcome = tenant
    ? html`You are invited to <strong>${tenant}</strong>.`
    : html`You will be the <strong>operator</strong> of this Sluice, with power over every tenant.`;
  return {
    title: reset ? 'Choose a new password' : 'Choose a password',
    body: html`<p>${reset ? 'This signs you out everywhere.' : welcome}</p>
${alert(problem)}
<form method="post">
<label for="username">Username</label>
<input id="username" value="${username}" autocomplete="username" readonly>
<label for="password">Password</label>
<p class="hint" id="rule">At least ${minPasswordLength} characters. A few words work well.</p>
<input id="password" name="password" type="password" autocomplete="new-password" minlength="${minPasswordLength}"
  aria-describedby="rule" required autofocus>
<label for="again">Password again</label>
<input id="again" name="again" type="password" autocomplete="new-password" required>
<button>Set password</button>
</form>`,
  };
}

export function passwordSetPage({ tenant, username, origin }: Who & { origin: string }): Page {
  const hints = new URLSearchParams({ tenant: tenant ?? '', login_hint: username });
  return {
    title: 'Your password is set',
    body: html`<p>You can now sign in as <strong>${username}</strong>.</p>
<a class="button" href="${consolePaths.signIn}?${hints.toString()}">Open the console</a>
<p>Or, from a terminal:</p>
<pre>sluice login --url ${origin}${tenant && ` --tenant ${tenant}`}</pre>`,
  };
}

export function spentInvitationPage(): Page {
  return {
    title: 'This link no longer works',
    body: html`<p>It has been used, replaced or has expired. Ask whoever sent it for a new one.</p>`,
  };
}

export function codeForm({ xsrf, problem }: { xsrf: string; problem?: string }): Page {
  return {
    title: 'Connect a terminal',
    body: html`<p>Enter the code that <strong>sluice login</strong> is showing.</p>
${alert(problem)}
<form method="post" action="${routes.code_verification}">
<input type="hidden" name="xsrf" value="${xsrf}">
<label for="code">Code</label>
<input id="code" class="code" name="user_code" autocomplete="off" required autofocus ${verbatim}>
<button>Continue</button>
</form>`,
  };
}

export function confirmCodeForm({ xsrf, code }: { xsrf: string; code: string }): Page {
  return {
    title: 'Is this your code?',
    body: html`<p>Go on only if you ran <strong>sluice login</strong> yourself and it shows this code. If someone sent
you here, they would be signed in as you.</p>
<p class="code">${code}</p>
<form method="post" action="${routes.code_verification}">
<input type="hidden" name="xsrf" value="${xsrf}">
<input type="hidden" name="user_code" value="${code}">
<button name="confirm" value="yes">Yes, continue</button>
<button name="abort" value="yes">No, refuse it</button>
</form>`,
  };
}

export function deviceConnectedPage(): Page {
  return { title: 'You are signed in', body: html`<p>Close this page and go back to your terminal.</p>` };
}

export function deviceDeniedPage(): Page {
  return { title: 'Sign-in refused', body: html`<p>That terminal was given nothing. You can close this page.</p>` };
}

export function failurePage(problem: string): Page {
  return {
    title: 'That did not work',
    body: html`${alert(problem)}<p>Go back to where you began, and start again.</p>`,
  };
}
