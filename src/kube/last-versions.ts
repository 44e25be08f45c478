/**
 * Asks the API server for the last versions of a deleted object, for a deletion that this process did not see.
 * The server's watch cache keeps the latest changes of each kind: at least a hundred, and none from before its own start.
 */
import type { V1Status } from '@kubernetes/client-node';
import type { KubeClient } from './client.ts';
import { pathOf, type Kind, type KubeObject, type Ref } from './objects.ts';

type WatchEvent<T> = { type: 'ADDED' | 'MODIFIED' | 'DELETED'; object: T } | { type: 'ERROR'; object: V1Status };

/** On a busy cluster, the oldest version can leave the cache between two requests. */
const maxTries = 5;

/** Oldest first, ending with the one that was deleted. Empty if the server has forgotten that. Takes about a second. */
export async function findLastVersions<T extends KubeObject>(
  client: KubeClient,
  kind: Kind<T>,
  { namespace, name, uid }: Ref & { uid: string },
): Promise<T[]> {
  let resourceVersion: string | undefined = '1';
  for (let tries = 0; resourceVersion && tries < maxTries; tries++) {
    const query = { watch: true, fieldSelector: `metadata.name=${name}`, resourceVersion, timeoutSeconds: 1 };
    const text: string = await (await client.open({ path: pathOf(kind, { namespace }), query })).text();
    const versions: T[] = [];
    resourceVersion = undefined;
    for (const line of text.split('\n').filter(Boolean)) {
      const { type, object } = JSON.parse(line) as WatchEvent<T>;
      if (type === 'ERROR') resourceVersion = oldestVersionIn(object);
      else if (object.metadata.uid === uid) versions.push(object);
      if (type === 'DELETED' && object.metadata.uid === uid) return versions;
    }
  }
  return [];
}

/** The server names its oldest version only in the text of a refusal: "too old resource version: 1 (4711)". */
function oldestVersionIn({ message = '' }: V1Status): string | undefined {
  return /\((\d+)\)$/.exec(message)?.[1];
}
