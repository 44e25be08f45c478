/** Turns the watched objects into an answer. Pure. */
import type { CheckSpec } from '../../api/checks.ts';
import { whyStatusIsStale } from '../../api/staleness.ts';
import { Unreachable } from '../../egress/guard.ts';
import { sizeOf } from '../../kube/watches/memory-budget.ts';
import type { ServedKind } from '../../kube/watches/shared-watches.ts';
import type { Answer } from '../check.ts';
import { readinessOf, type Watched } from './readiness.ts';

export function answerOf({ name }: CheckSpec<'resource'>, served: ServedKind, found: Watched[]): Answer {
  const { apiVersion, kind, hasStatus } = served;
  // Like a ReplicaSet, a selector does not count objects that are being deleted.
  const objects = found
    .filter(({ metadata }) => name ?? !metadata.deletionTimestamp)
    .sort((a, b) => a.metadata.name.localeCompare(b.metadata.name));
  // "All of no objects are ready" is true, but never what the user meant.
  if (objects.length === 0) {
    throw new Unreachable(name ? `${kind} ${name} does not exist` : `no ${kind} matches the selector`);
  }
  for (const object of objects) {
    const stale = whyStatusIsStale(kind, object);
    if (stale) throw new Unreachable(`${kind} ${object.metadata.name} ${stale}`);
  }

  const qualifiedKind = `${apiVersion.split('/').at(-2) ?? ''}/${kind}`;
  const all = objects.map((it) => ({ name: it.metadata.name, ...readinessOf(qualifiedKind, hasStatus, it) }));
  const worst = all.find(({ is }) => is === 'failed') ?? all.find(({ is }) => is === 'notYet') ?? all[0]!;
  const tally = name ? '' : `${all.filter(({ is }) => is === 'met').length} of ${all.length} ready: `;
  return {
    summary: `${tally}${kind} ${worst.name} ${worst.why}`,
    byDefault: worst.is,
    variables: { object: name ? objects[0] : undefined, objects },
    bytes: objects.reduce((sum, object) => sum + sizeOf(object), 0),
    // Built on demand, so that attempts that queue for the evaluator do not each hold a copy.
    get text() {
      return JSON.stringify(Object.fromEntries(objects.map(({ metadata, status }) => [metadata.name, status ?? {}])));
    },
  };
}
