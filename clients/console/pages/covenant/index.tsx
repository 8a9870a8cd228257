import type { ReactNode } from 'react';
import { PageHeader } from '../../ui/page.tsx';

export default function Covenant(): ReactNode {
  return <PageHeader title="Covenant" />;
}
