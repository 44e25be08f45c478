/** What every controller shares: a queue of keys fed by informers, and a status that is written only when it differs. */
import pLimit from 'p-limit';
import type { Logger } from 'pino';
import { messageOf } from '../errors.ts';
import type { KubeClient } from '../kube/client.ts';
import type { Informer } from '../kube/informer.ts';
import { keyOf, refOf, type KubeObject, type Ref } from '../kube/objects.ts';
import type { Leadership } from '../kube/leadership.ts';
import { hasCode } from '../kube/transport.ts';
import { sameJson } from '../text.ts';
import { WorkQueue } from './work-queue.ts';
import { isStatusCurrent } from '../api/staleness.ts';
import { StaleCache } from './loop.ts';

/** What a controller is given for one term of leadership. It lives no longer than that. */
export interface ControllerContext {
  client: KubeClient;
  leadership: Leadership;
  log: Logger;
}

/** After a takeover every object may need a request. All at once, they would hold up the Lease and cause the next. */
const maxRequests = 16;

type Driven = KubeObject & { status: { observedGeneration: number } };

export abstract class Controller<T extends Driven> {
  protected readonly queue: WorkQueue;
  protected readonly objects: Informer<T>;
  readonly #context: ControllerContext;
  readonly #requests = { urgent: pLimit(maxRequests), normal: pLimit(maxRequests) };

  constructor(context: ControllerContext, objects: Informer<T>, perNamespace: number) {
    this.#context = context;
    this.objects = objects;
    this.queue = new WorkQueue({
      concurrency: 4 * perNamespace,
      perNamespace,
      reconcile: (key) => this.reconcile(refOf(key)),
      onError: (key, error) => {
        // A conflict or a missing object means that somebody else wrote; their change is on its way to the cache.
        if (error instanceof StaleCache || hasCode(error, 404, 409) || context.leadership.signal.aborted) return;
        this.logFor(refOf(key)).warn({ error: messageOf(error) }, 'reconcile failed; retrying');
      },
    });
    objects.onChange((object, previous) => {
      // Somebody is waiting for the effect of an edit, so it does not queue behind a fleet that is being created.
      const isEdit = previous !== undefined && previous.metadata.generation !== object.metadata.generation;
      this.queue.add(keyOf(object.metadata), isEdit ? 'urgent' : 'normal');
    }, context.leadership.signal);
  }

  /** Reads what the database knows. Called when it first answers in this term, and after each outage. */
  async recover(): Promise<void> {}

  /** Brings one name up to date, from current state alone. Resolves with when to look again. */
  protected abstract reconcile(ref: Ref): Promise<Date | undefined>;

  /** Every name that this controller has business with, besides those of its objects. */
  protected otherKeys(): Iterable<string> {
    return [];
  }

  get backlog(): { kind: string; depth: number } {
    return { kind: this.objects.kind.kind, depth: this.queue.depth };
  }

  start(): void {
    this.reconcileAll();
    this.queue.start();
  }

  stop(): Promise<void> {
    return this.queue.stop();
  }

  reconcileAll(): void {
    // Those that have had no answer go first, in the order in which they came, which matters if they have to queue.
    const isAnswered = (object: T): boolean => isStatusCurrent(this.objects.kind.kind, object);
    const inOrder = (a: T, b: T): number => Number(isAnswered(a)) - Number(isAnswered(b)) || byArrival(a, b);
    for (const object of this.objects.list().sort(inOrder)) this.queue.add(keyOf(object.metadata));
    for (const key of this.otherKeys()) this.queue.add(key);
  }

  protected reconcileNamespace(namespace: string): void {
    for (const { metadata } of this.objects.list())
      if (metadata.namespace === namespace) this.queue.add(keyOf(metadata));
  }

  protected logFor({ namespace, name }: Ref, fields?: object): Logger {
    return this.#context.log.child({ kind: this.objects.kind.kind, namespace, name, ...fields });
  }

  /** Writes the status if it differs, and resolves with the object as it then is. */
  protected async publish(object: T, status: T['status']): Promise<T> {
    if (sameJson(object.status, status)) return object;
    const written = await this.inTurn(object.metadata, () =>
      this.#context.client.replaceStatus(this.objects.kind, object, status),
    );
    this.objects.remember(written);
    return written;
  }

  /** A cache can lack an object that exists, so the API server is asked before anything is closed or removed. */
  protected async confirmGone(ref: Ref, uid: string): Promise<void> {
    if ((await this.inTurn(ref, () => this.objects.readLive(ref)))?.metadata.uid === uid) throw new StaleCache();
  }

  /** For when the database disagrees with a status: the cached copy may simply be old. */
  protected async confirmCurrent({ metadata }: T): Promise<void> {
    const live = await this.inTurn(metadata, () => this.objects.readLive(metadata));
    if (live?.metadata.resourceVersion !== metadata.resourceVersion) throw new StaleCache();
  }

  /** Makes a request once few enough others are under way. Those for urgent keys have a line of their own. */
  protected inTurn<Answer>(about: Ref, request: () => Promise<Answer>): Promise<Answer> {
    return this.#requests[this.queue.isUrgent(keyOf(about)) ? 'urgent' : 'normal'](() => {
      this.#context.leadership.check();
      return request();
    });
  }
}

/** Creation times are whole seconds. Among objects that were never written again, versions give the finer order. */
function byArrival({ metadata: a }: KubeObject, { metadata: b }: KubeObject): number {
  if (a.creationTimestamp !== b.creationTimestamp) return a.creationTimestamp < b.creationTimestamp ? -1 : 1;
  return Number(a.resourceVersion) - Number(b.resourceVersion);
}
