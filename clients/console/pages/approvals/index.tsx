import type { ReactNode } from 'react';
import { PageHeader } from '../../ui/page.tsx';

export default function Approvals(): ReactNode {
  return <PageHeader title="Approvals" />;
}
