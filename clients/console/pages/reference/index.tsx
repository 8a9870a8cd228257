import type { ReactNode } from 'react';
import { PageHeader } from '../../ui/page.tsx';

export default function Reference(): ReactNode {
  return <PageHeader title="API reference" />;
}
