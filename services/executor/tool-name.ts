import { ToolName } from '#contracts/shapes';

const TOOL_NAME = new RegExp(Reflect.get(ToolName, 'pattern'), 'u');

/** Why a connector cannot have a tool of this name, if it cannot. */
export function nameFault(connector: string, name: string): string | undefined {
  if (name.startsWith('$')) return 'must not begin with $, which marks the tools that Sluice adds';
  if (name === '' || !TOOL_NAME.test(`${connector}.${name}`)) {
    return "must have a name of up to 200 characters, the connector's included, with no space, * or control character";
  }
  return undefined;
}
