// The fields that say what a person may do, for inviting them and for changing them.
import { type ReactNode, useState } from 'react';
import type { Person } from '#contracts/identity';
import type { VisitRequest } from '#contracts/operations/access';
import type { TenantRole } from '#contracts/shapes';
import { Checkbox, Input, TextArea } from '../../ui/form.tsx';
import { ROLES } from './roles.tsx';

const MINUTE_MS = 60_000;
const DEFAULT_VISIT_MS = 14 * 86_400_000;
const OFFERED: TenantRole[] = ['member', 'approver', 'auditor', 'admin', 'guest'];

/** As a `datetime-local` field holds it. */
function localTime(at: number): string {
  return new Date(at - new Date(at).getTimezoneOffset() * MINUTE_MS).toISOString().slice(0, 16);
}

export function standingOf(fields: FormData): { roles: TenantRole[]; visit?: VisitRequest } {
  const roles = fields.getAll('role') as TenantRole[];
  if (roles.length === 0) throw new Error('Choose at least one role.');
  if (!roles.includes('guest')) return { roles };
  const tools = `${fields.get('tools')}`.split(/[\s,]+/).filter(Boolean);
  return { roles, visit: { tools, endsAt: new Date(`${fields.get('endsAt')}`).toISOString() } };
}

export function StandingFields({ of: person }: { of?: Person }): ReactNode {
  const held = (person?.roles ?? ['member']) as TenantRole[];
  const [roles, setRoles] = useState(held);
  // A guest has no other role.
  const toggle = (role: TenantRole): void =>
    setRoles(
      roles.includes(role)
        ? roles.filter((each) => each !== role)
        : [...roles.filter((each) => each !== 'guest' && role !== 'guest'), role],
    );
  return (
    <>
      <fieldset className="stack tight">
        <legend className="small">
          <strong>Roles</strong>
        </legend>
        {[...new Set([...OFFERED, ...held])].map((role) => (
          <Checkbox
            key={role}
            name="role"
            value={role}
            checked={roles.includes(role)}
            onChange={() => toggle(role)}
            label={
              <>
                <strong>{role}</strong> <br />
                <span className="quiet small">{ROLES[role]}</span>
              </>
            }
          />
        ))}
      </fieldset>
      {roles.includes('guest') && (
        <>
          <TextArea
            label="Their tools"
            name="tools"
            mono
            required
            rows={2}
            defaultValue={person?.visit?.tools.join(' ')}
            placeholder="shop.order docs.*"
            hint="Names or patterns. A tool that is added later is not theirs."
          />
          <Input
            label="Until"
            name="endsAt"
            type="datetime-local"
            required
            defaultValue={localTime(person?.visit?.endsAt ?? Date.now() + DEFAULT_VISIT_MS)}
          />
        </>
      )}
    </>
  );
}
