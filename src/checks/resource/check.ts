import type { ResourceCheck } from '../../api/checks.ts';
import { backoff, withJitter } from '../../backoff.ts';
import { sleepUnlessAborted } from '../../timers.ts';
import type { Informer } from '../../kube/informer.ts';
import { matchesSelector, selectorText } from '../../kube/selector.ts';
import type { ServedKind } from '../../kube/shared-watches.ts';
import { Forbidden, Unreachable } from '../../egress/guard.ts';
import { InvalidTarget, type Answer, type Check, type Context } from '../check.ts';
import { readinessOf, withoutStaleConditions, type Subject } from './readiness.ts';
import { whyStatusIsStale } from '../../api/staleness.ts';

const maxObjects = 1000;

export function resourceCheck(spec: ResourceCheck, context: Context): Check {
  const { client, watches, namespace, until } = context;
  const { name, selector = {} } = spec;
  const isTarget = (object?: Subject): boolean =>
    object !== undefined && (name ? object.metadata.name === name : matchesSelector(selector, object.metadata.labels));
  let informer: Informer<Subject> | undefined;

  async function follow(): Promise<ServedKind> {
    const kind = await watches.discover(spec.apiVersion, spec.kind);
    if (!kind) throw new Unreachable(`the cluster has no kind ${spec.kind} in ${spec.apiVersion}`);
    if (!kind.namespaced)
      throw new InvalidTarget(`${spec.kind} is not namespaced, and a Watcher stays in its namespace`);
    if (kind.plural === 'secrets' && kind.apiVersion === 'v1') throw new Forbidden('a Secret cannot be watched');
    if (!informer && !until.aborted) {
      informer = watches.follow(kind, namespace, until);
      informer.onChange((object, previous) => (isTarget(object) || isTarget(previous)) && context.changed(), until);
    }
    return kind;
  }
  /** With a long interval, a watch that could not be set up must not wait for the next attempt. That reports why. */
  async function keepTrying(): Promise<void> {
    for (let failures = 1; !informer && !until.aborted; failures++) {
      await follow().catch(() => sleepUnlessAborted(withJitter(backoff(failures, 500, 10_000)), until));
    }
  }
  void keepTrying();

  async function confirm(signal: AbortSignal): Promise<Answer> {
    const kind = await follow();
    const selection = name
      ? { fieldSelector: `metadata.name=${name.replaceAll(/[\\,=]/g, '\\$&')}` }
      : { labelSelector: selectorText(selector) };
    return answerOf(spec, kind, (await client.list(kind, { namespace, ...selection }, signal)).items.filter(isTarget));
  }

  return {
    confirm,
    async ask(signal) {
      const kind = await follow();
      if (!informer?.current) return confirm(signal);
      const objects = name ? [informer.get({ namespace, name })] : informer.list();
      return answerOf(
        spec,
        kind,
        objects.filter((it): it is Subject => isTarget(it)),
      );
    },
  };
}

function answerOf(spec: ResourceCheck, { apiVersion, kind, hasStatus }: ServedKind, found: Subject[]): Answer {
  // "All of none are ready" is true, and never what was meant.
  if (found.length === 0)
    throw new Unreachable(spec.name ? `${kind} ${spec.name} does not exist` : `no ${kind} matches the selector`);
  if (found.length > maxObjects)
    throw new Error(`the selector matches ${found.length} objects; the limit is ${maxObjects}`);
  for (const object of found) {
    const stale = whyStatusIsStale(kind, object);
    if (stale) throw new Unreachable(`${kind} ${object.metadata.name} ${stale}`);
  }
  const objects = found
    .map((it) =>
      withoutStaleConditions({ ...it, apiVersion, kind, metadata: { ...it.metadata, managedFields: undefined } }),
    )
    .sort((a, b) => a.metadata.name.localeCompare(b.metadata.name));
  const qualified = `${apiVersion.split('/').at(-2) ?? ''}/${kind}`;
  const all = objects.map((object) => ({ name: object.metadata.name, ...readinessOf(qualified, hasStatus, object) }));
  const worst = all.find(({ is }) => is === 'failed') ?? all.find(({ is }) => is === 'notYet') ?? all[0]!;
  const tally = spec.name ? '' : `${all.filter(({ is }) => is === 'met').length} of ${all.length} ready: `;
  return {
    summary: `${tally}${kind} ${worst.name} ${worst.why}`,
    byDefault: worst.is,
    variables: { object: spec.name ? objects[0] : undefined, objects },
    text: JSON.stringify(Object.fromEntries(objects.map(({ metadata, status }) => [metadata.name, status ?? {}]))),
  };
}
