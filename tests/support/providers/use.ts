import { expect, onTestFinished } from 'vitest';
import { startProvider } from './index.ts';

/** A scripted provider until the end of the test, which fails if it was sent anything that the real API would refuse. */
export async function useProvider(script, options) {
  const provider = await startProvider(script, options);
  onTestFinished(() => {
    provider.close();
    expect(provider.refused).toEqual([]);
  });
  return provider;
}
