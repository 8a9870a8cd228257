import { setTimeout as sleep } from 'node:timers/promises';

/** Repeats each piece of work until the result is called, which rejects if any of them ever failed. */
export function keepBusy(works) {
  let going = true;
  const loops = Promise.all(
    works.map(async (work) => {
      do await work().then(() => sleep(10));
      while (going);
    }),
  );
  loops.catch(() => {});
  return () => {
    going = false;
    return loops;
  };
}
