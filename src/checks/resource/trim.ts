/** The parts of a watched object that are kept in memory. Pure. */
import { group } from '../../api/resource.ts';
import type { Kind } from '../../kube/objects.ts';
import { withoutStaleConditions, type Watched } from './readiness.ts';

/** `kubectl apply` keeps a second copy of the whole object here. */
const lastApplied = 'kubectl.kubernetes.io/last-applied-configuration';

export const trimmers = { forExpressions, forReadiness };

/** Expressions may read any field, so only the bookkeeping of clients is dropped. */
function forExpressions(object: Watched, { apiVersion, kind }: Kind): Watched {
  const { managedFields: _managedFields, annotations, ...metadata } = object.metadata;
  const kept = annotations && { annotations: pick(annotations, (key) => key !== lastApplied) };
  return withoutStaleConditions({ ...object, apiVersion, kind, metadata: { ...metadata, ...kept } });
}

/** Keeps the status, and the few other fields that `readinessOf` and `whyStatusIsStale` read. */
function forReadiness({ metadata, spec, status }: Watched): Watched {
  const { name, namespace, uid, resourceVersion, creationTimestamp, generation, deletionTimestamp } = metadata;
  const annotations = pick(metadata.annotations ?? {}, (key) => key.startsWith(`${group}/`));
  return withoutStaleConditions({
    metadata: { name, namespace, uid, resourceVersion, creationTimestamp, generation, deletionTimestamp, annotations },
    spec: { replicas: spec?.replicas, type: spec?.type, updateStrategy: spec?.updateStrategy },
    status,
  });
}

function pick(annotations: Record<string, string>, isKept: (key: string) => boolean): Record<string, string> {
  return Object.fromEntries(Object.entries(annotations).filter(([key]) => isKept(key)));
}
