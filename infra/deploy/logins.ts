// Each service's way into Postgres: a login that can become that service's role, and no other.
import { createHash, createHmac, pbkdf2Sync, randomBytes } from 'node:crypto';
import pg from 'pg';
import type { Service } from '#contracts/bus';
import type { Server } from '../database/database.ts';
import { exclusively } from '../database/migrate.ts';

const SCRAM_ITERATIONS = 4096;

export interface Login {
  service: Service;
  name: string;
  verifier: string;
}

/** What Postgres stores for a password (RFC 5803). The owner sends this, so no statement or log holds the password. */
export function scramVerifier(password: string): string {
  const salt = randomBytes(16);
  const salted = pbkdf2Sync(password, salt, SCRAM_ITERATIONS, 32, 'sha256');
  const key = (name: string): Buffer => createHmac('sha256', salted).update(name).digest();
  const storedKey = createHash('sha256').update(key('Client Key')).digest('base64');
  return `SCRAM-SHA-256$${SCRAM_ITERATIONS}:${salt.toString('base64')}$${storedKey}:${key('Server Key').toString('base64')}`;
}

/** Creates or updates the logins. A service that keeps no tables has no role, so its login can read nothing. */
export function applyLogins(server: Server, logins: Login[]): Promise<void> {
  return exclusively(server, async (query) => {
    const roles = (await query<{ rolname: string }>('select rolname from pg_roles')).map(({ rolname }) => rolname);
    const [current] = await query<{ name: string }>('select current_database() as name');
    const database = pg.escapeIdentifier(current?.name ?? '');
    // Roles belong to the whole server, so another deployment's logins must be kept out of this database.
    await query(`revoke all on database ${database} from public`);

    for (const { service, name, verifier } of logins) {
      const login = pg.escapeIdentifier(name);
      const role = `sluice_${service}`;
      await query(
        `${roles.includes(name) ? 'alter' : 'create'} role ${login} login password ${pg.escapeLiteral(verifier)}`,
      );
      await query(`grant connect on database ${database} to ${login}`);
      if (roles.includes(role)) await query(`grant ${pg.escapeIdentifier(role)} to ${login} with inherit false`);
    }
  });
}
