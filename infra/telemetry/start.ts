import { enableTracing } from './spans.ts';

const EXPORTER_SETTING = /^OTEL_(EXPORTER_OTLP_((TRACES|METRICS)_)?ENDPOINT|(TRACES|METRICS)_EXPORTER)$/;

/**
 * Starts OpenTelemetry if the standard variables name an exporter, and returns the way to flush and stop it. The SDK is
 * slow to import and context tracking slows every promise, so without an exporter neither happens.
 */
export async function startTelemetry(serviceName: string, env: NodeJS.ProcessEnv): Promise<() => Promise<void>> {
  const isWanted = Object.entries(env).some(
    ([name, value]) => EXPORTER_SETTING.test(name) && value && value !== 'none',
  );
  if (!isWanted) return async () => {};

  const { NodeSDK, resources } = await import('@opentelemetry/sdk-node');
  // The default detectors would report the command line.
  const resourceDetectors = [resources.envDetector, resources.hostDetector, resources.serviceInstanceIdDetector];
  const sdk = new NodeSDK({
    serviceName: env.OTEL_SERVICE_NAME ?? serviceName,
    resourceDetectors,
    logRecordProcessors: [],
  });
  sdk.start();
  enableTracing();
  // A collector that is down must not turn a clean stop into a failed one.
  return () => sdk.shutdown().catch(() => {});
}
