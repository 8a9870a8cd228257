export async function startTelemetry(_serviceName: string, _env: NodeJS.ProcessEnv): Promise<() => Promise<void>> {
  return async () => {};
}
