// Which roles go together, and what a guest's visit covers.
import { namesTool } from '#contracts/covenant';
import { identityLimits } from '#contracts/identity';
import { limits } from '#contracts/limits';
import type { VisitRequest } from '#contracts/operations/access';
import { invalid, type Path, type Problem } from '#contracts/problems';
import type { TenantRole } from '#contracts/shapes';
import type { Visit } from '#contracts/tokens';
import { catalogOf } from '../tenants/catalog.ts';
import { connectorNamesOf } from '../tenants/configuration.ts';
import type { Discovery } from '../tenants/discovery.ts';
import type { Caller } from './credential.ts';

export interface Standing {
  roles: TenantRole[];
  visit?: Visit;
}

function fault(path: Path, message: string): Problem {
  return invalid([{ path, message }]);
}

export function requireCompatible(roles: TenantRole[]): void {
  const alone = roles.find((role) => role === 'agent' || role === 'guest');
  if (alone && roles.length > 1) throw fault(['roles'], `must not join ${alone} with any other role`);
}

/** The tools that the patterns name today. One that is added later is not the guest's. */
async function visitOf(
  caller: Caller,
  { tools: patterns, endsAt }: VisitRequest,
  discovery: Discovery,
): Promise<Visit> {
  const connectors = await caller.step(connectorNamesOf);
  await Promise.all(connectors.map((name) => discovery.list(caller.tenant, name)));
  const { now, names } = await caller.step((state) => ({
    now: state.now,
    names: connectors.flatMap((name) => [...(catalogOf(state, name)?.tools.keys() ?? [])]),
  }));

  const visit = { tools: names.filter((name) => namesTool(patterns, name)).sort(), endsAt: Date.parse(endsAt) };
  if (!(visit.endsAt > now && visit.endsAt <= now + limits.maxTokenMs)) {
    throw fault(['visit', 'endsAt'], `must be in the future, and within ${limits.maxTokenMs / 86_400_000} days`);
  }
  const idle = patterns.findIndex((pattern) => !visit.tools.some((name) => namesTool(pattern, name)));
  if (idle >= 0) throw fault(['visit', 'tools', idle], 'names no tool that the tenant has now');
  if (Buffer.byteLength(JSON.stringify(visit.tools)) > identityLimits.visitBytes) {
    throw fault(['visit', 'tools'], `names ${visit.tools.length} tools, which is more than a token can carry`);
  }
  return visit;
}

/** What was asked for, checked, and with a guest's tools frozen. */
export async function standingOf(
  caller: Caller,
  { roles, visit }: { roles: TenantRole[]; visit?: VisitRequest },
  discovery: Discovery,
): Promise<Standing> {
  requireCompatible(roles);
  if (roles.includes('guest') !== (visit !== undefined)) {
    throw fault(['visit'], visit ? 'is only for a guest' : 'is required for a guest');
  }
  return { roles, visit: visit && (await visitOf(caller, visit, discovery)) };
}
