import type { ReplyOf, RequestOf } from '#contracts/bus';
import { type Invitation, identityLimits, type Person } from '#contracts/identity';
import { notFound, Problem } from '#contracts/problems';
import { Label, type Role, Strict } from '#contracts/shapes';
import { OPERATOR, type Visit } from '#contracts/tokens';
import { parse } from '#contracts/validate';
import { type Database, PLATFORM, type Query } from '#infra/database/database';
import { type Account, accountIdOf, hashOf, randomIn, tenantIn } from './names.ts';
import { type Page, pageOf, type Slice } from './page.ts';

export const INVITATION_PATH = '/auth/invitation';
export const OPERATOR_USERNAME = 'operator';

const Named = Strict({ username: Label });

export interface PersonRow extends Account {
  username: string;
  roles: Role[];
  visit: Visit | null;
  password_hash: string | null;
}

/** Usernames that differ only in case or outer spaces are the same. */
export function normalUsername(username: string): string {
  return username.normalize('NFC').trim().toLowerCase();
}

function viewOf({ subject, username, roles, visit, password_hash }: PersonRow): Person {
  return { subject, username, roles, visit: visit ?? undefined, state: password_hash ? 'ACTIVE' : 'INVITED' };
}

function isLowered(before: PersonRow, { roles, visit }: PersonRow): boolean {
  if (before.roles.some((role) => !roles.includes(role))) return true;
  if (!before.visit || !visit) return false;
  return visit.endsAt < before.visit.endsAt || before.visit.tools.some((tool) => !visit.tools.includes(tool));
}

async function lock(query: Query, subject: string): Promise<PersonRow> {
  const [row] = await query<PersonRow>('select * from identity.people where subject = $1 for update', [subject]);
  if (!row) throw notFound(`person ${subject}`);
  return row;
}

function endSignIns(query: Query, account: Account): Promise<unknown> {
  return query('delete from identity.artifacts where account = $1', [accountIdOf(account)]);
}

/** Whoever made a link may have kept it, and could use it to come back as the person it is for. */
async function withdrawTrust(query: Query, account: Account): Promise<void> {
  await endSignIns(query, account);
  await query('delete from identity.invitations where inviter = $1', [account.subject]);
}

/** A person belongs to one tenant, so that no admin can reset a password that opens another. */
export class People {
  readonly #db: Database;

  constructor(db: Database) {
    this.#db = db;
  }

  async list(tenant: string, slice: Slice): Promise<Page<Person>> {
    const rows = await this.#db.query<PersonRow>(
      tenant,
      'select * from identity.people order by subject offset $1 limit $2',
      [slice.offset, slice.limit + 1],
    );
    return pageOf(rows.map(viewOf), slice);
  }

  find({ tenant, subject }: Account): Promise<PersonRow | undefined> {
    return this.#present(tenant, 'select * from identity.people where subject = $1', [subject]);
  }

  findByUsername(tenant: string, username: string): Promise<PersonRow | undefined> {
    return this.#present(tenant, 'select * from identity.people where username = $1', [username]);
  }

  async findInvited(secret: string): Promise<PersonRow | undefined> {
    const tenant = tenantIn(secret);
    if (!tenant) return undefined;
    return this.#present(
      tenant,
      `select people.* from identity.invitations join identity.people using (tenant, subject)
       where secret_hash = $1 and expires_at > $2`,
      [hashOf(secret), this.#db.now()],
    );
  }

  invite({
    tenant,
    subject,
    newcomer,
    inviter,
    lifetimeMs,
  }: RequestOf<'identity.invite'>): Promise<ReplyOf<'identity.invite'>> {
    return this.#db.transaction(tenant, async (query) => {
      if (newcomer) {
        // Lower case can be longer.
        const { username } = parse(Named, { username: normalUsername(newcomer.username) });
        const added = await query(
          `insert into identity.people (subject, username, roles, visit) values ($1, $2, $3, $4)
           on conflict do nothing returning subject`,
          [subject, username, newcomer.roles, newcomer.visit],
        );
        if (added.length === 0) throw new Problem('conflict', 'Someone already has that subject or that username.');
      }
      const person = await lock(query, subject);
      await query('delete from identity.invitations where subject = $1', [subject]);
      return { person: viewOf(person), invitation: await this.#addInvitation(query, person, lifetimeMs, inviter) };
    });
  }

  /** Earlier links stay good until one is used, since each gateway that starts prints its own. */
  inviteOperator(reset: boolean): Promise<Invitation | undefined> {
    return this.#db.transaction(PLATFORM, async (query) => {
      await query(
        `insert into identity.people (subject, username, roles) values ($1, $2, '{operator}') on conflict do nothing`,
        [OPERATOR, OPERATOR_USERNAME],
      );
      const operator = await lock(query, OPERATOR);
      if (operator.password_hash && !reset) return undefined;
      await query('delete from identity.invitations where $1 or expires_at < $2', [reset, this.#db.now()]);
      return this.#addInvitation(query, operator, identityLimits.operatorInvitationMs);
    });
  }

  /** Spends the invitation, and ends the sign-ins made with any earlier password. False if it was already spent. */
  accept(account: Account, secret: string, passwordHash: string): Promise<boolean> {
    const { tenant, subject } = account;
    return this.#db.transaction(tenant, async (query) => {
      await query('select from identity.people where subject = $1 for update', [subject]);
      const spent = await query('delete from identity.invitations where secret_hash = $1 returning subject', [
        hashOf(secret),
      ]);
      if (spent.length === 0) return false;
      await query('delete from identity.invitations where subject = $1', [subject]);
      await query('update identity.people set password_hash = $2 where subject = $1', [subject, passwordHash]);
      await endSignIns(query, account);
      return true;
    });
  }

  change({
    tenant,
    subject,
    roles,
    visit,
  }: RequestOf<'identity.change-person'>): Promise<ReplyOf<'identity.change-person'>> {
    return this.#db.transaction(tenant, async (query) => {
      const before = await lock(query, subject);
      const after = { ...before, roles, visit: visit ?? null };
      await query('update identity.people set roles = $2, visit = $3 where subject = $1', [subject, roles, visit]);
      const lowered = isLowered(before, after);
      if (lowered) await withdrawTrust(query, before);
      return { person: viewOf(after), lowered };
    });
  }

  remove({ tenant, subject }: Account): Promise<void> {
    return this.#db.transaction(tenant, async (query) => {
      await withdrawTrust(query, await lock(query, subject));
      await query('delete from identity.people where subject = $1', [subject]);
    });
  }

  /** A guest whose visit is over is as nobody. */
  async #present(tenant: string, text: string, values: unknown[]): Promise<PersonRow | undefined> {
    const [row] = await this.#db.query<PersonRow>(tenant, text, values);
    return row?.visit && row.visit.endsAt <= this.#db.now() ? undefined : row;
  }

  async #addInvitation(
    query: Query,
    { tenant, subject, visit }: PersonRow,
    lifetimeMs: number,
    inviter?: string,
  ): Promise<Invitation> {
    const secret = randomIn(tenant, 24);
    const expiresAt = Math.min(this.#db.now() + lifetimeMs, visit?.endsAt ?? Number.POSITIVE_INFINITY);
    await query(
      'insert into identity.invitations (secret_hash, subject, inviter, expires_at) values ($1, $2, $3, $4)',
      [hashOf(secret), subject, inviter, expiresAt],
    );
    return { path: `${INVITATION_PATH}/${secret}`, expiresAt: new Date(expiresAt).toISOString() };
  }
}
