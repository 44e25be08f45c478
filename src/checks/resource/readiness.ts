/** Whether a Kubernetes object is done, by its own account and at its current generation. Pure. */
import type { KubeObject } from '../../kube/objects.ts';

interface Condition {
  type: string;
  status: string;
  reason?: string;
  message?: string;
  observedGeneration?: number;
}

/** The fields that the rules below read. Any of them may be missing. */
export interface Subject extends KubeObject {
  spec?: {
    replicas?: number;
    type?: string;
    updateStrategy?: { type?: string; rollingUpdate?: { partition?: number } };
  };
  status?: Partial<Record<Count, number>> & {
    observedGeneration?: number;
    observedRerun?: string;
    observedRestart?: string;
    conditions?: Condition[];
    phase?: string;
    loadBalancer?: { ingress?: unknown[] };
  };
}

type Count =
  | 'replicas'
  | 'updatedReplicas'
  | 'availableReplicas'
  | 'desiredNumberScheduled'
  | 'updatedNumberScheduled'
  | 'numberAvailable';

export interface Readiness {
  is: 'met' | 'notYet' | 'failed';
  /** Completes a sentence that begins with the object's name. */
  why: string;
}

/** The object with each condition from an earlier generation turned to Unknown, so that nothing can rely on it. */
export function withoutStaleConditions(object: Subject): Subject {
  if (!Array.isArray(object.status?.conditions)) return object;
  const { generation = 0 } = object.metadata;
  const conditions = object.status.conditions.map((condition) =>
    (condition.observedGeneration || generation) < generation ? { ...condition, status: 'Unknown' } : condition,
  );
  return { ...object, status: { ...object.status, conditions } };
}

/** `kind` is qualified by its group, as in `apps/Deployment`. A kind without a status is done once it exists. */
export function readinessOf(kind: string, hasStatus: boolean, object: Subject): Readiness {
  const readiness = (rules[kind] ?? (hasStatus ? byConditions : () => met('exists')))(object);
  return object.metadata.deletionTimestamp && readiness.is === 'met' ? notYet('is being deleted') : readiness;
}

const rules: Record<string, (object: Subject) => Readiness> = {
  // A count of failed pods means nothing: the Job may still be retrying.
  'batch/Job': (job) => {
    const failure = holding(job, 'Failed') ?? holding(job, 'FailureTarget');
    if (failure) return { is: 'failed', why: `failed${because(failure)}` };
    return holding(job, 'Complete') ? met('is complete') : notYet('is not complete');
  },
  '/Pod': (pod) => {
    if (pod.status?.phase === 'Failed') return { is: 'failed', why: 'failed' };
    return pod.status?.phase === 'Succeeded' ? met('succeeded') : byConditions(pod);
  },
  'apps/Deployment': ({ spec, status = {} }) => rolledOut(spec?.replicas, status.updatedReplicas, status),
  'apps/ReplicaSet': ({ spec, status = {} }) => rolledOut(spec?.replicas, status.replicas, status),
  'apps/StatefulSet': ({ spec, status = {} }) => {
    const heldBack = spec?.updateStrategy?.rollingUpdate?.partition ?? 0;
    return rolledOut(spec?.replicas, (status.updatedReplicas ?? 0) + heldBack, status);
  },
  'apps/DaemonSet': ({ status = {} }) =>
    rolledOut(status.desiredNumberScheduled, status.updatedNumberScheduled, {
      availableReplicas: status.numberAvailable,
    }),
  '/PersistentVolumeClaim': ({ status }) => (status?.phase === 'Bound' ? met('is bound') : notYet('is not bound')),
  '/Service': (service) => (service.spec?.type === 'LoadBalancer' ? hasAddress(service) : met('exists')),
  'networking.k8s.io/Ingress': hasAddress,
};

function rolledOut(
  wanted = 1,
  updated = 0,
  { replicas = 0, availableReplicas = 0 }: NonNullable<Subject['status']>,
): Readiness {
  if (updated < wanted) return notYet(`has updated ${updated} of ${wanted} replicas`);
  if (replicas > wanted) return notYet(`still has ${replicas - wanted} old replicas`);
  return availableReplicas < wanted
    ? notYet(`has ${availableReplicas} of ${wanted} replicas available`)
    : met('is rolled out');
}

function hasAddress({ status }: Subject): Readiness {
  return status?.loadBalancer?.ingress?.length ? met('has an address') : notYet('has no address');
}

function byConditions(object: Subject): Readiness {
  const condition = find(object, 'Ready') ?? find(object, 'Available');
  if (!condition) return notYet('has no Ready condition');
  const trouble = holding(object, 'Stalled') ?? holding(object, 'Reconciling');
  const isReady = condition.status === 'True' && !trouble;
  return isReady ? met(`is ${condition.type}`) : notYet(`is not ${condition.type}${because(trouble ?? condition)}`);
}

function find({ status }: Subject, type: string): Condition | undefined {
  return Array.isArray(status?.conditions) ? status.conditions.find((it) => it.type === type) : undefined;
}

function holding(object: Subject, type: string): Condition | undefined {
  const condition = find(object, type);
  return condition?.status === 'True' ? condition : undefined;
}

function because({ reason }: Condition): string {
  return reason ? ` (${reason})` : '';
}

function met(why: string): Readiness {
  return { is: 'met', why };
}

function notYet(why: string): Readiness {
  return { is: 'notYet', why };
}
