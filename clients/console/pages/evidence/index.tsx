import type { ReactNode } from 'react';
import { PageHeader } from '../../ui/page.tsx';

export default function Evidence(): ReactNode {
  return <PageHeader title="Evidence" />;
}
