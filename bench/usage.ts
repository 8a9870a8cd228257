// What processes have used, as Linux reports it.
import { readFileSync } from 'node:fs';

const MS_PER_TICK = 10;

/** Empty if the process has gone, as it may at any moment. */
function read(pid: number, file: string): string {
  try {
    return readFileSync(`/proc/${pid}/${file}`, 'utf8');
  } catch (error) {
    if (['ENOENT', 'ESRCH'].includes((error as NodeJS.ErrnoException).code ?? '')) return '';
    throw error;
  }
}

/** With that of their children that have ended. A process that has itself just ended is counted in its parent. */
export function cpuMsOf(pids: number[]): number {
  const ticks = pids.flatMap((pid) => read(pid, 'stat').split(') ')[1]?.split(' ').slice(11, 15) ?? []);
  return MS_PER_TICK * ticks.reduce((sum, count) => sum + Number(count), 0);
}

/** Resident memory now, or at its peak. NaN if the process has ended. */
export function megabytesOf(pid: number, field: 'VmRSS' | 'VmHWM' = 'VmRSS'): number {
  const kibibytes = new RegExp(`${field}:\\s*(\\d+)`).exec(read(pid, 'status'))?.[1];
  return (Number(kibibytes) * 1024) / 1e6;
}

export function childrenOf(pid: number): number[] {
  return read(pid, `task/${pid}/children`).match(/\d+/g)?.map(Number) ?? [];
}
