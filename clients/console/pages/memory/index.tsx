import type { ReactNode } from 'react';
import { PageHeader } from '../../ui/page.tsx';

export default function Memory(): ReactNode {
  return <PageHeader title="Memory" />;
}
