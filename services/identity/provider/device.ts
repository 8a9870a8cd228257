// The device flow, which is how `sluice login` signs in.
import type { Configuration, KoaContextWithOIDC } from 'oidc-provider';
import type { Middleware } from './context.ts';
import { show } from './html.ts';
import { codeForm, confirmCodeForm, deviceConnectedPage, deviceDeniedPage } from './pages.ts';
import { routes } from './routes.ts';

const POLL_SECONDS = 1;

function xsrfOf(ctx: KoaContextWithOIDC): string {
  return `${ctx.oidc.session?.state?.secret}`;
}

/** Given a link with the code in it, the provider would submit a form by script. The pages allow none, and need none. */
export const devicePages: Middleware = async (ctx, next) => {
  if (ctx.method === 'GET' && ctx.path === routes.code_verification) {
    ctx.state.linkedCode = /^[A-Z]{4}-[A-Z]{4}$/.exec(`${ctx.query.user_code}`)?.[0];
    ctx.querystring = '';
  }
  await next();
  if (ctx.status === 200 && ctx.path === routes.device_authorization) {
    ctx.body = { ...(ctx.body as object), interval: POLL_SECONDS };
  }
};

export const deviceFlow: NonNullable<Configuration['features']>['deviceFlow'] = {
  enabled: true,
  deviceInfo: () => ({}),
  userCodeInputSource(ctx, _form, _out, error) {
    const xsrf = xsrfOf(ctx);
    if (error?.name === 'AbortedError') return show(ctx, deviceDeniedPage());
    if (ctx.state.linkedCode) return show(ctx, confirmCodeForm({ xsrf, code: ctx.state.linkedCode }));
    show(ctx, codeForm({ xsrf, problem: error && 'That code is wrong, has expired or was already used.' }));
  },
  userCodeConfirmSource: (ctx, _form, _client, _device, code) =>
    show(ctx, confirmCodeForm({ xsrf: xsrfOf(ctx), code })),
  successSource: (ctx) => show(ctx, deviceConnectedPage()),
};
