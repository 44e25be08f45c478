import { messageOf } from '../errors.ts';
import type { KubeClient } from '../kube/client.ts';
import type { Kind, KubeObject } from '../kube/objects.ts';
import { Reflector } from '../kube/reflector.ts';

export interface Followed<T> {
  /** By UID. Unset until the first list has come. While following fails, this is the last that was seen. */
  objects?: Map<string, T>;
  problem?: string;
}

/** Keeps the answer up to date until the signal is aborted. */
export function follow<T extends KubeObject>(
  client: KubeClient,
  kind: Kind<T>,
  namespace: string | undefined,
  signal: AbortSignal,
): Followed<T> {
  const followed: Followed<T> = {};
  const reflector = new Reflector<T>(
    client,
    kind,
    { namespace },
    {
      listed: (items) => (followed.objects = new Map(items.map((it) => [it.metadata.uid, it]))),
      put: (object) => followed.objects!.set(object.metadata.uid, object),
      removed: (object) => followed.objects!.delete(object.metadata.uid),
      health: (error) => (followed.problem = error === undefined ? undefined : messageOf(error)),
    },
  );
  void reflector.run(signal);
  return followed;
}
