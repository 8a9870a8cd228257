import type { TenantFile } from '#contracts/tenant-file';
import type { Client } from '../../sdk/client.ts';
import { type ConnectionOptions, connect, connectToTenant } from '../connection.ts';
import { withTenantFile } from '../tenant-file.ts';

/** Asks the tenant that the candidate at `path` is for or, with none, the one that the options name. */
export async function withCandidate<Result>(
  path: string | undefined,
  options: ConnectionOptions,
  ask: (client: Client, file: TenantFile | undefined) => Promise<Result>,
): Promise<Result> {
  if (path === undefined) return ask(await connectToTenant(options), undefined);
  return withTenantFile(path, async (file) =>
    ask(await connect({ ...options, tenant: options.tenant ?? file.tenant }), file),
  );
}
