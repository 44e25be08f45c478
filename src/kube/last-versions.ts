/**
 * Asks the API server for the last versions of a deleted object, for a deletion that this process did not see.
 * The server's watch cache keeps the latest changes of each kind: at least a hundred, and none from before its own start.
 */
import type { V1Status } from '@kubernetes/client-node';
import type { KubeClient } from './client.ts';
import { pathOf, type Kind, type KubeObject, type Ref } from './objects.ts';
import { watchEvents } from './reflector.ts';

const maxTries = 8;
/** A watch does not say when it has replayed the past, so this is how long it takes to learn that there is nothing. */
const timeoutSeconds = 3;

/** Oldest first, ending with the version that was deleted. Empty if the server has forgotten the deletion. */
export async function findLastVersions<T extends KubeObject>(
  client: KubeClient,
  kind: Kind<T>,
  { namespace, name, uid }: Ref & { uid: string },
): Promise<T[]> {
  let from = 1;
  let firstOldest: number | undefined;
  for (let tries = 0; tries < maxTries; tries++) {
    const query = { watch: true, fieldSelector: `metadata.name=${name}`, resourceVersion: from, timeoutSeconds };
    const versions: T[] = [];
    let oldest: number | undefined;
    for await (const { type, object } of watchEvents<T>(
      await client.open({ path: pathOf(kind, { namespace }), query }),
    )) {
      if (type === 'ERROR') oldest = oldestVersionIn(object);
      else if (object.metadata.uid === uid) versions.push(object);
      if (type === 'DELETED' && object.metadata.uid === uid) return versions;
    }
    if (oldest === undefined) break;
    // On a busy cluster the oldest version moves on between two requests, so aim ahead by as much as it has moved.
    firstOldest ??= oldest;
    from = oldest + (oldest - firstOldest);
  }
  return [];
}

/** The server names its oldest version only in the text of a refusal: "too old resource version: 1 (4711)". */
function oldestVersionIn({ message = '' }: V1Status): number | undefined {
  const digits = /\((\d+)\)$/.exec(message)?.[1];
  return digits === undefined ? undefined : Number(digits);
}
