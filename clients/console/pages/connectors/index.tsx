import type { ReactNode } from 'react';
import { PageHeader } from '../../ui/page.tsx';

export default function Connectors(): ReactNode {
  return <PageHeader title="Connectors" />;
}
