import { messageOf } from '../errors.ts';
import type { KubeClient } from '../kube/client.ts';
import type { Kind, KubeObject } from '../kube/objects.ts';
import { Reflector } from '../kube/reflector.ts';

export interface Watched<T> {
  /** By UID. Unset until the first list has arrived. While the watch fails, these are the objects as last seen. */
  objects?: Map<string, T>;
  error?: string;
}

/** Keeps the result up to date until the signal is aborted. */
export function watch<T extends KubeObject>(
  client: KubeClient,
  kind: Kind<T>,
  namespace: string | undefined,
  signal: AbortSignal,
): Watched<T> {
  const watched: Watched<T> = {};
  const reflector = new Reflector<T>(
    client,
    kind,
    { namespace },
    {
      listed: (items) => (watched.objects = new Map(items.map((it) => [it.metadata.uid, it]))),
      put: (object) => watched.objects!.set(object.metadata.uid, object),
      removed: (object) => watched.objects!.delete(object.metadata.uid),
      health: (cause) => (watched.error = cause === undefined ? undefined : messageOf(cause)),
    },
  );
  void reflector.run(signal);
  return watched;
}
