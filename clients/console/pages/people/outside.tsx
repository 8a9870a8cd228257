import { Building2 } from 'lucide-react';
import type { ReactNode } from 'react';
import { Refused } from '../../../sdk/errors.ts';
import { Card } from '../../ui/page.tsx';
import { Empty } from '../../ui/states.tsx';

/** How a list of people or clients is refused when Sluice keeps none. */
export function isOutside(error: unknown): boolean {
  return error instanceof Refused && error.code === 'conflict';
}

export function ManagedOutside(): ReactNode {
  return (
    <Card flush>
      <Empty icon={Building2} title="Managed at your identity provider">
        This Sluice takes its people, apps and roles from the provider that you signed in with. Add and remove them
        there. Revoking someone's tokens here ends what they already hold.
      </Empty>
    </Card>
  );
}
