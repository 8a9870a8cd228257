// The public API, through the SDK's typed client and one cache.
import {
  type InfiniteData,
  keepPreviousData,
  QueryClient,
  type UseInfiniteQueryResult,
  type UseMutationResult,
  type UseQueryResult,
  useInfiniteQuery,
  useMutation,
  useQuery,
} from '@tanstack/react-query';
import type { OperationId, ResponseOf } from '#contracts/operations';
import { Client } from '../../sdk/client.ts';
import { Refused } from '../../sdk/errors.ts';
import type { Input } from '../../sdk/request.ts';
import type { ItemOf, ListId } from '../../sdk/sluice.ts';
import { toast } from '../ui/toast.tsx';
import { accessToken, signedOut } from './sign-in.ts';

async function fetchSignedIn(url: string, init: RequestInit): Promise<Response> {
  const send = (token: string): Promise<Response> =>
    fetch(url, { ...init, headers: { ...init.headers, authorization: `Bearer ${token}` } });
  const token = await accessToken();
  const response = await send(token);
  // Nothing was done for a token that was refused, so any request can be sent again.
  return response.status === 401 ? send(await accessToken(token)) : response;
}

/** For a call outside the cache, such as a download or a stream. */
export const api = new Client({ url: location.origin, token: 'set-for-each-request', fetch: fetchSignedIn });

export const cache = new QueryClient({
  defaultOptions: {
    queries: {
      retry: (failures, error) => failures < 2 && !signedOut.get() && !(error instanceof Refused && error.status < 500),
    },
    // A change that waited for the network would be made when nobody is looking.
    mutations: { networkMode: 'always' },
  },
});

interface Reading {
  /** Read it again whenever something happens in the tenant. */
  live?: boolean;
  enabled?: boolean;
  /** While a changed input loads, go on showing the last answer. For filters. */
  keep?: boolean;
}

export function useApi<Id extends OperationId>(
  id: Id,
  input: Input<Id> = {},
  { live, enabled, keep }: Reading = {},
): UseQueryResult<ResponseOf<Id>> {
  return useQuery<ResponseOf<Id>>({
    queryKey: [id, input],
    queryFn: ({ signal }) => api.call(id, { ...input, signal }),
    meta: { live },
    enabled,
    placeholderData: (keep ? keepPreviousData : undefined) as undefined,
  });
}

interface Page<Item> {
  items: Item[];
  nextCursor?: string | null;
}

/** A list. `data` holds the items of every page read so far, and `<More>` reads the next. */
export function usePages<Id extends ListId>(
  id: Id,
  input: Input<Id> = {},
  { live, enabled, keep }: Reading = {},
): UseInfiniteQueryResult<ItemOf<Id>[]> {
  return useInfiniteQuery({
    queryKey: [id, input, 'pages'],
    queryFn: async ({ signal, pageParam: cursor }) =>
      (await api.call(id, { ...input, query: { ...Object(input.query), cursor }, signal })) as Page<ItemOf<Id>>,
    initialPageParam: undefined as string | undefined,
    getNextPageParam: ({ nextCursor }) => nextCursor ?? undefined,
    select: itemsOf<ItemOf<Id>>,
    meta: { live },
    enabled,
    placeholderData: keep ? keepPreviousData : undefined,
  });
}

function itemsOf<Item>({ pages }: InfiniteData<Page<Item>>): Item[] {
  return pages.flatMap(({ items }) => items);
}

/** A change. Whatever is on screen is then read again. `done` is a toast; showing `error` is the caller's job. */
export function useAction<Id extends OperationId>(
  id: Id,
  { done }: { done?: string } = {},
): UseMutationResult<ResponseOf<Id>, Error, Input<Id>> {
  return useMutation({
    mutationFn: (input: Input<Id>) => api.call(id, input),
    onSuccess: () => void (done && toast(done)),
    onSettled: () => void cache.invalidateQueries(),
    // Its input may be a secret.
    gcTime: 0,
  });
}
