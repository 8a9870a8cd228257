import type { ReactNode } from 'react';
import { Badge, type Tone } from '../../ui/badge.tsx';

const TONES: Record<string, Tone> = { GET: 'info', POST: 'good', PUT: 'warn', DELETE: 'bad' };

export function Method({ children: method }: { children: string }): ReactNode {
  return <Badge tone={TONES[method]}>{method}</Badge>;
}
