import { type Counter, type Histogram, metrics, type UpDownCounter } from '@opentelemetry/api';

interface Instruments {
  verdicts: Counter;
  outcomes: Counter;
  refusedTokens: Counter;
  operationSeconds: Histogram;
  queuedSteps: UpDownCounter;
  effectsInFlight: UpDownCounter;
}

let made: Instruments | undefined;

/** Made on first use, since instruments from before the SDK starts would stay mute. docs/observability.md lists them. */
export function instruments(): Instruments {
  if (made) return made;
  const meter = metrics.getMeter('sluice');
  const explicitBucketBoundaries = [0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30];
  made = {
    verdicts: meter.createCounter('sluice.gate.verdicts', { unit: '{call}' }),
    outcomes: meter.createCounter('sluice.effect.outcomes', { unit: '{effect}' }),
    refusedTokens: meter.createCounter('sluice.token.refusals', { unit: '{request}' }),
    operationSeconds: meter.createHistogram('sluice.operation.duration', {
      unit: 's',
      advice: { explicitBucketBoundaries },
    }),
    queuedSteps: meter.createUpDownCounter('sluice.lane.depth', { unit: '{step}' }),
    effectsInFlight: meter.createUpDownCounter('sluice.effect.in_flight', { unit: '{effect}' }),
  };
  return made;
}
