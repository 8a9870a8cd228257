// The options that say what a person or a token may do.
import { type Command, Option } from 'commander';
import ms from 'ms';
import type { VisitRequest } from '#contracts/operations/access';
import { tenantRoles } from '#contracts/roles';
import type { TenantRole } from '#contracts/shapes';

export interface StandingOptions {
  role: TenantRole[];
  tools?: string[];
  for?: string;
}

export function withStanding(command: Command): Command {
  return command
    .addOption(new Option('--role <roles...>', 'what they may do').choices(tenantRoles).makeOptionMandatory())
    .option('--tools <patterns...>', "a guest's tools, fixed as they are now")
    .option('--for <duration>', "how long a guest's visit lasts, such as 8h or 14d");
}

export function standingOf({ role: roles, tools, for: duration }: StandingOptions): {
  roles: TenantRole[];
  visit?: VisitRequest;
} {
  if (!tools && !duration && !roles.includes('guest')) return { roles };
  if (!tools || !duration || !/^\d{1,6}[smhd]$/.test(duration)) {
    throw new Error('A guest needs both --tools and --for, as in --tools "shop.*" --for 8h.');
  }
  return { roles, visit: { tools, endsAt: new Date(Date.now() + ms(duration as ms.StringValue)).toISOString() } };
}
