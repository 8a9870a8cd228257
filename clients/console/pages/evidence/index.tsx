import type { ReactNode } from 'react';
import { useRoute } from 'wouter';
import { EventPage } from './event.tsx';
import { SearchPage } from './search.tsx';

export default function Evidence(): ReactNode {
  const [isEvent, params] = useRoute('/evidence/:seq');
  return isEvent ? <EventPage key={params.seq} seq={Number(params.seq)} /> : <SearchPage />;
}
