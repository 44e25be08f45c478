/** The `resource` check: watches one object by name, or several by selector, and answers from the watch's cache. */
import type { CheckSpec } from '../../api/checks.ts';
import { backoff, withJitter } from '../../backoff.ts';
import { Forbidden, Unreachable } from '../../egress/guard.ts';
import { selectorProblem, selectorText } from '../../kube/selector.ts';
import type { BoundedWatch, WatchListener } from '../../kube/watches/bounded-watch.ts';
import type { ServedKind } from '../../kube/watches/shared-watches.ts';
import { sleepUnlessAborted } from '../../timers.ts';
import { InvalidTarget, type Answer, type Check, type CheckContext } from '../check.ts';
import { answerOf } from './answer.ts';
import { FinishedObjects } from './finished-objects.ts';
import type { Watched } from './readiness.ts';
import { trimmers } from './trim.ts';

type Spec = CheckSpec<'resource'>;

export function resourceCheck(spec: Spec, context: CheckContext): Check {
  const problem = spec.selector && selectorProblem(spec.selector);
  if (problem) throw new InvalidTarget(`resource.selector: ${problem}`);
  return new ResourceCheck(spec, context);
}

class ResourceCheck implements Check {
  readonly #spec: Spec;
  readonly #context: CheckContext;
  readonly #finished: FinishedObjects;
  #subscription?: { kind: ServedKind; watch: BoundedWatch<Watched> };
  #starting?: Promise<void>;
  #hasStarted = false;
  #wasAsked = false;

  constructor(spec: Spec, context: CheckContext) {
    this.#spec = spec;
    this.#context = context;
    this.#finished = new FinishedObjects(context.watches.budget.open(context.namespace, context.until));
    void this.#keepStarting();
  }

  async ask(): Promise<Answer> {
    this.#wasAsked = true;
    await this.#start();
    const cached = this.#subscription!.watch.cached();
    return cached ? this.#answer(cached) : this.confirm();
  }

  async confirm(): Promise<Answer> {
    const { items } = await this.#subscription!.watch.readLive();
    for (const object of items) this.#finished.note(object);
    return this.#answer(items);
  }

  #answer(objects: Watched[]): Answer {
    return answerOf(this.#spec, this.#subscription!.kind, this.#finished.addTo(objects));
  }

  /** With a long interval, a watch that could not be set up must not wait for the next attempt. Attempts report why. */
  async #keepStarting(): Promise<void> {
    const { until } = this.#context;
    let failures = 0;
    while (!this.#hasStarted && !until.aborted) {
      await this.#start().catch(() => sleepUnlessAborted(withJitter(backoff(++failures, 500, 10_000)), until));
    }
    // Unless an attempt is about to read them, the objects may have changed unseen, as between two leaders.
    if ((failures > 0 || !this.#wasAsked) && !until.aborted) this.#context.changed();
  }

  #start(): Promise<void> {
    const start = async (): Promise<void> => {
      this.#subscription ??= await this.#subscribe();
      const { items, resourceVersion } = await this.#subscription.watch.readLive();
      // With a selector, what had finished before the run belongs to earlier work, and is forgotten with its deletion.
      this.#finished.begin(resourceVersion, this.#spec.name ? items : []);
      this.#hasStarted = true;
    };
    return (this.#starting ??= start().catch((error: unknown) => {
      this.#starting = undefined;
      throw error;
    }));
  }

  async #subscribe(): Promise<{ kind: ServedKind; watch: BoundedWatch<Watched> }> {
    const { watches, namespace, variablesRead, until } = this.#context;
    const { name, selector } = this.#spec;
    const kind = await this.#discover();
    const selection = name
      ? { namespace, fieldSelector: `metadata.name=${name.replaceAll(/[\\,=]/g, '\\$&')}` }
      : { namespace, labelSelector: selectorText(selector!) };
    const trimName = variablesRead.has('object') || variablesRead.has('objects') ? 'forExpressions' : 'forReadiness';
    const target = { kind, selection, trimName, trim: (object: Watched) => trimmers[trimName](object, kind) };
    return { kind, watch: watches.subscribe(target, this.#listener(), until) };
  }

  async #discover(): Promise<ServedKind> {
    const { apiVersion, kind: name } = this.#spec;
    const kind = await this.#context.watches.discover(apiVersion, name);
    if (!kind) throw new Unreachable(`the cluster has no kind ${name} in ${apiVersion}`);
    if (!kind.namespaced) throw new InvalidTarget(`${name} is not namespaced, and a Watcher stays in its namespace`);
    if (kind.plural === 'secrets' && kind.apiVersion === 'v1') throw new Forbidden('a Secret cannot be watched');
    return kind;
  }

  #listener(): WatchListener<Watched> {
    // Changes before the start are seen by the attempt that follows it.
    const changed = (): void => {
      if (this.#hasStarted) this.#context.changed();
    };
    return {
      put: (object) => {
        this.#finished.note(object);
        changed();
      },
      removed: (name) => {
        this.#finished.noteRemoved(name);
        changed();
      },
      capacityChanged: changed,
    };
  }
}
