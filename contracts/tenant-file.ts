import Type, { type Static } from 'typebox';
import { ArgumentPath, Covenant } from './covenant.ts';
import { limits } from './limits.ts';
import {
  AnyJson,
  AnyObject,
  Choice,
  Dictionary,
  Duration,
  Form,
  Name,
  Strict,
  Tagged,
  TenantId,
  ToolPattern,
} from './shapes.ts';

/** How a connector names a secret: `${secret:NAME}`. */
export const SECRET_REFERENCE = /\$\{secret:([A-Za-z0-9][A-Za-z0-9_-]{0,63})\}/g;

export const Access = Choice(['read', 'write']);

/** What one call can cost at most, for limits that sum `money` or `tokens`. */
export const Cost = Strict({
  money: Type.Optional(Type.Number({ minimum: 0 })),
  tokens: Type.Optional(Type.Integer({ minimum: 0 })),
});
export type Cost = Static<typeof Cost>;

/** What a tenant declares about a tool, whatever its kind of connector. */
export const ToolSettings = Strict({
  description: Type.Optional(Type.String()),
  access: Type.Optional(Access),
  idempotent: Type.Optional(Type.Boolean()),
  private: Type.Optional(Type.Boolean()),
  trusted: Type.Optional(Type.Array(Form('^[^.]+(\\.[^.]+)*$', 'a field, such as customer.email'), { maxItems: 100 })),
  keepTrust: Type.Optional(Type.Boolean()),
  subject: Type.Optional(ArgumentPath),
  timeout: Type.Optional(Duration),
  cost: Type.Optional(Cost),
});
export type ToolSettings = Static<typeof ToolSettings>;

const Url = Form('^https?://[^\\s]+$', 'an http or https URL');
const Headers = Dictionary(
  Form("^[A-Za-z0-9!#$%&'*+.^_`|~-]+$", 'a header name'),
  Type.String({ maxLength: 8192 }),
  50,
);

export const HttpTool = Strict({
  method: Type.Optional(Choice(['GET', 'HEAD', 'POST', 'PUT', 'PATCH', 'DELETE'])),
  path: Type.Optional(Form('^/[^\\s#]*$', 'a path that starts with /')),
  input: Type.Optional(AnyObject),
  encoding: Type.Optional(Choice(['json', 'form'])),
  ...ToolSettings.properties,
});
export type HttpTool = Static<typeof HttpTool>;

export const HttpConnector = Strict({
  kind: Type.Literal('http'),
  baseUrl: Url,
  headers: Type.Optional(Headers),
  tools: Dictionary(ToolPattern, HttpTool, limits.toolsPerConnector),
});
export type HttpConnector = Static<typeof HttpConnector>;

export const McpConnector = Strict({
  kind: Type.Literal('mcp'),
  url: Type.Optional(Url),
  headers: Type.Optional(Headers),
  command: Type.Optional(Type.Array(Type.String(), { minItems: 1, maxItems: 100 })),
  cwd: Type.Optional(Type.String()),
  env: Type.Optional(Dictionary(Form('^[A-Za-z_][A-Za-z0-9_]*$', 'a variable name'), Type.String(), 100)),
  tools: Type.Optional(Dictionary(ToolPattern, ToolSettings, limits.toolsPerConnector)),
});
export type McpConnector = Static<typeof McpConnector>;

export const Connector = Tagged('kind', [HttpConnector, McpConnector]);
export type Connector = Static<typeof Connector>;

/** What a tenant file and a template both hold. */
export const Provisions = Strict({
  connectors: Type.Optional(Dictionary(Name, Connector, limits.connectors)),
  covenant: Type.Optional(Covenant),
});
export type Provisions = Static<typeof Provisions>;

const Parameters = Dictionary(Name, AnyJson, 100);

export const TenantFile = Strict(
  {
    tenant: TenantId,
    extends: Type.Optional(Strict({ template: Name, with: Type.Optional(Parameters) })),
    ...Provisions.properties,
  },
  "A tenant's tools and the covenant that governs them.",
);
export type TenantFile = Static<typeof TenantFile>;

/** Its connectors and covenant are checked once `${with:NAME}` has been filled in, since that may stand for any value. */
export const TemplateFile = Strict(
  {
    template: Name,
    /** Each with its default. */
    parameters: Type.Optional(Parameters),
    connectors: Type.Optional(AnyObject),
    covenant: Type.Optional(AnyObject),
  },
  "An operator's base for many tenants, which each can only tighten.",
);
export type TemplateFile = Static<typeof TemplateFile>;
