/** A deployment's name on the bus. It is one token of every subject, so two deployments can share a NATS server. */
export function meshName(env: NodeJS.ProcessEnv, otherwise: string = 'main'): string {
  const name = env.SLUICE_MESH || otherwise;
  if (!/^[\w-]{1,64}$/.test(name)) throw new Error('SLUICE_MESH must be 1 to 64 letters, digits, "-" or "_".');
  return name;
}
