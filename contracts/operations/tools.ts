// Tools, and calls of them by a caller who keeps no keys. The MCP front is made of these.
import Type, { type Static } from 'typebox';
import { AnyObject, Choice, Label, Name, Nothing, Page, Strict, ToolName } from '../shapes.ts';
import { EffectView, ToolView } from '../views.ts';
import { effectOperations, waiting } from './effects.ts';
import { byId, type Operation, paging } from './operation.ts';

export const OfferedTool = Strict({
  ...ToolView.properties,
  title: Type.Optional(Type.String()),
  /** The schema of an MCP result's `structuredContent`. */
  output: Type.Optional(AnyObject),
  /** The fields of its data that no outsider can set. */
  trusted: Type.Optional(Type.Array(Type.String())),
  /** Its connector's. */
  kind: Type.String(),
  /** For an agent: every call of it that could run needs a person. */
  asks: Type.Optional(Type.Literal(true)),
});
export type OfferedTool = Static<typeof OfferedTool>;

export const CallView = Strict({
  ...EffectView.properties,
  /** Of the tool, unless it is gone. */
  kind: Type.Optional(Type.String()),
  access: Type.Optional(ToolView.properties.access),
  /** This is an earlier, identical call, and nothing new was proposed. */
  joined: Type.Optional(Type.Literal(true)),
  /** The request that asked has been abandoned. */
  abandoned: Type.Optional(Type.Literal(true)),
});
export type CallView = Static<typeof CallView>;

/** The caller's name for one of its requests, which it never uses for another. */
const request = Type.Optional(Label);

export const toolOperations = {
  listTools: {
    summary: "List the tenant's tools. An agent is shown those that its covenant and capability could allow",
    method: 'GET',
    path: '/v1/tools',
    action: 'tool.list',
    query: Strict({
      ...paging,
      connector: Type.Optional(Name),
      /** `reads` are an MCP server's resources, prompts and completions, and `tools` are the rest. */
      only: Type.Optional(Choice(['tools', 'reads'])),
    }),
    response: Page(OfferedTool),
  },
  callTool: {
    ...effectOperations.proposeEffect,
    summary: 'Propose a call. With no key, it joins an identical one whose outcome has not been acknowledged',
    path: '/v1/calls',
    idempotencyKey: 'optional',
    body: Strict({ tool: ToolName, args: Type.Optional(AnyObject) }),
    response: CallView,
  },
  getCall: {
    summary: 'Wait for a call, and learn whether a request for it has been abandoned',
    method: 'GET',
    path: '/v1/calls/:id',
    action: 'effect.read',
    params: byId,
    query: Strict({ ...waiting.properties, request }),
    response: CallView,
  },
  acknowledgeCall: {
    summary: "Say that a call's outcome was delivered, so that an identical call is a deliberate repeat",
    method: 'POST',
    path: '/v1/calls/:id/acknowledge',
    action: 'gate',
    outsideTenant: true,
    params: byId,
    body: Strict({ request }),
    response: Nothing,
  },
  abandonRequest: {
    summary: 'Say that the answer to a request is not wanted, and does not count as delivered',
    method: 'POST',
    path: '/v1/abandoned-requests',
    action: 'effect.withdraw',
    body: Strict({ request: Label }),
    response: Nothing,
  },
} as const satisfies Record<string, Operation>;
