/**
 * Lists a collection in pages that are bounded in bytes. The API server limits a page only by count, and 500 objects
 * can be 750 MB. So the count starts low and grows while pages stay small, and a page that is too large is dropped
 * unread and asked for again with a lower count.
 */
import type { KubeClient, Selection } from '../client.ts';
import { pathOf, type Kind } from '../objects.ts';

const maxPageBytes = 4 * 1024 * 1024;
const firstPageSize = 8;
const maxPageSize = 500;

interface Page<T> {
  items: T[];
  metadata: { resourceVersion: string; continue?: string };
}

/** Hands each object to `take`, and resolves with the version of the list. */
export async function listInPages<T>(
  client: KubeClient,
  kind: Kind<T>,
  { namespace, ...selectors }: Selection,
  signal: AbortSignal,
  take: (object: T) => void,
): Promise<string> {
  let limit = firstPageSize;
  let token: string | undefined;
  for (;;) {
    signal.throwIfAborted();
    const query = { ...selectors, limit, continue: token };
    const body = await client.open({ path: pathOf(kind, { namespace }), query, signal });
    // A page of one object cannot be made smaller, and etcd bounds its size.
    const json = await readUpTo(body, limit === 1 ? Number.POSITIVE_INFINITY : maxPageBytes);
    if (!json) {
      limit = Math.ceil(limit / 4);
      continue;
    }
    const { items, metadata } = JSON.parse(json.toString()) as Page<T>;
    for (const object of items) take(object);
    if (!metadata.continue) return metadata.resourceVersion;
    token = metadata.continue;
    // Aims at half the limit, since objects differ in size.
    limit = Math.min(Math.ceil((limit * maxPageBytes) / 2 / json.length), 8 * limit, maxPageSize);
  }
}

/** Undefined if the body is longer. */
async function readUpTo(body: AsyncIterable<Buffer>, maxBytes: number): Promise<Buffer | undefined> {
  const chunks: Buffer[] = [];
  let bytes = 0;
  for await (const chunk of body) {
    bytes += chunk.length;
    if (bytes > maxBytes) return undefined;
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}
