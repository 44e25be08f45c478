/** Whether a Kubernetes object is ready or has failed, according to its status at its current generation. Pure. */
import type { KubeObject } from '../../kube/objects.ts';

interface Condition {
  type: string;
  status: string;
  reason?: string;
  message?: string;
  observedGeneration?: number;
}

/** The fields that the rules below read. Any of them may be missing. */
export interface Watched extends KubeObject {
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
    reason?: string;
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

interface Readiness {
  is: 'met' | 'notYet' | 'failed';
  /** Completes a sentence that begins with the object's name. */
  why: string;
}

/** The object with each condition from an earlier generation turned to Unknown, so that nothing can rely on it. */
export function withoutStaleConditions(object: Watched): Watched {
  if (!Array.isArray(object.status?.conditions)) return object;
  const { generation = 0 } = object.metadata;
  const conditions = object.status.conditions.map((condition) =>
    (condition?.observedGeneration || generation) < generation ? { ...condition, status: 'Unknown' } : condition,
  );
  return { ...object, status: { ...object.status, conditions } };
}

/** `kind` is qualified by its group, as in `apps/Deployment`. A kind without a status is ready once it exists. */
export function readinessOf(kind: string, hasStatus: boolean, object: Watched): Readiness {
  // Deletion itself can change the status: a pod that is killed at the end of its grace period has the phase Failed.
  if (object.metadata.deletionTimestamp) return notYet('is being deleted');
  const stalled = trueCondition(object, 'Stalled');
  if (stalled) return failed(`is stalled${causeOf(stalled)}`);
  return (rules[kind] ?? (hasStatus ? byConditions : () => met('exists')))(object);
}

/** Whether the object has run to its end, as a Job, a pod or a workflow does, with success or without. */
export function isFinished(object: Watched): boolean {
  const endings = ['Complete', 'Completed', 'Succeeded', 'Failed', 'FailureTarget', 'Finished'];
  return endings.some((ending) => object.status?.phase === ending || trueCondition(object, ending));
}

const rules: Record<string, (object: Watched) => Readiness> = {
  // A count of failed pods means nothing: the Job may still be retrying.
  'batch/Job': (job) => {
    const failure = trueCondition(job, 'Failed') ?? trueCondition(job, 'FailureTarget');
    if (failure) return failed(`failed${reasonOf(failure)}`);
    return trueCondition(job, 'Complete') ? met('is complete') : notYet('is not complete');
  },
  '/Pod': (pod) => {
    if (pod.status?.phase === 'Failed') return failed(`failed${reasonOf(pod.status)}`);
    return pod.status?.phase === 'Succeeded' ? met('succeeded') : byConditions(pod);
  },
  'apps/Deployment': (deployment) => {
    const { spec, status = {} } = deployment;
    const rollout = rolledOut(spec?.replicas, status.updatedReplicas, status);
    const progressing = find(deployment, 'Progressing');
    const isOverdue = progressing?.status === 'False' && progressing.reason === 'ProgressDeadlineExceeded';
    return isOverdue && rollout.is !== 'met' ? failed(`${rollout.why}${causeOf(progressing)}`) : rollout;
  },
  'apps/ReplicaSet': ({ spec, status = {} }) => rolledOut(spec?.replicas, status.replicas, status),
  'apps/StatefulSet': ({ spec, status = {} }) => {
    const partition = spec?.updateStrategy?.rollingUpdate?.partition ?? 0;
    return rolledOut(spec?.replicas, (status.updatedReplicas ?? 0) + partition, status);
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
  { replicas = 0, availableReplicas = 0 }: NonNullable<Watched['status']>,
): Readiness {
  if (updated < wanted) return notYet(`has updated ${updated} of ${wanted} replicas`);
  if (replicas > wanted) return notYet(`still has ${replicas - wanted} old replicas`);
  return availableReplicas < wanted
    ? notYet(`has ${availableReplicas} of ${wanted} replicas available`)
    : met('is rolled out');
}

function hasAddress({ status }: Watched): Readiness {
  return status?.loadBalancer?.ingress?.length ? met('has an address') : notYet('has no address');
}

function byConditions(object: Watched): Readiness {
  const condition = find(object, 'Ready') ?? find(object, 'Available');
  if (!condition) return notYet('has no Ready condition');
  const reconciling = trueCondition(object, 'Reconciling');
  const isReady = condition.status === 'True' && !reconciling;
  return isReady
    ? met(`is ${condition.type}`)
    : notYet(`is not ${condition.type}${reasonOf(reconciling ?? condition)}`);
}

function find({ status }: Watched, type: string): Condition | undefined {
  return Array.isArray(status?.conditions) ? status.conditions.find((it) => it?.type === type) : undefined;
}

function trueCondition(object: Watched, type: string): Condition | undefined {
  const condition = find(object, type);
  return condition?.status === 'True' ? condition : undefined;
}

function reasonOf({ reason }: { reason?: string }): string {
  return reason ? ` (${reason})` : '';
}

function causeOf(condition: Condition): string {
  return reasonOf(condition) + (condition.message ? `: ${condition.message}` : '');
}

function failed(why: string): Readiness {
  return { is: 'failed', why };
}

function met(why: string): Readiness {
  return { is: 'met', why };
}

function notYet(why: string): Readiness {
  return { is: 'notYet', why };
}
