import type { ReactNode } from 'react';
import { PageHeader } from '../../ui/page.tsx';

export default function Overview(): ReactNode {
  return <PageHeader title="Overview" />;
}
