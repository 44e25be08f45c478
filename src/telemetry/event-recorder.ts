/**
 * Creates Kubernetes Events, on a best-effort basis: callers do not wait and nothing is retried, because the database
 * holds the durable history. Events over a rate limit are dropped, so that a flapping object or a widespread failure
 * cannot flood the API server.
 */
import { LRUCache } from 'lru-cache';
import pLimit from 'p-limit';
import type { Logger } from 'pino';
import { messageOf } from '../errors.ts';
import type { KubeClient } from '../kube/client.ts';
import { events, type Kind, type Ref } from '../kube/objects.ts';
import { clip } from '../text.ts';
import type { EventContent } from './event-rules.ts';

const perObjectLimit = { events: 25, withinMs: 10 * 60_000 };
const maxQueued = 1000;
const maxMessageLength = 1000;

export type InvolvedObject = Ref & { uid: string };

export class EventRecorder {
  readonly #client: KubeClient;
  readonly #identity: string;
  readonly #log: Logger;
  readonly #sending = pLimit(2);
  readonly #sent = new LRUCache<string, number>({ max: 10_000, ttl: perObjectLimit.withinMs, noUpdateTTL: true });

  constructor(client: KubeClient, identity: string, log: Logger) {
    this.#client = client;
    this.#identity = identity;
    this.#log = log;
  }

  /** Resolves with whether the Event was created. */
  async send(
    { apiVersion, kind }: Kind<unknown>,
    { namespace, name, uid }: InvolvedObject,
    content: EventContent,
  ): Promise<boolean> {
    const count = this.#sent.get(uid) ?? 0;
    if (count >= perObjectLimit.events || this.#sending.pendingCount >= maxQueued) return false;
    this.#sent.set(uid, count + 1);
    const now = new Date().toISOString();
    const event = {
      ...content,
      message: clip(content.message, maxMessageLength),
      metadata: { generateName: `${name.replaceAll('.', '-').slice(0, 50)}-` },
      involvedObject: { apiVersion, kind, namespace, name, uid },
      source: { component: 'berth' },
      reportingComponent: 'berth',
      reportingInstance: this.#identity,
      firstTimestamp: now,
      lastTimestamp: now,
      count: 1,
    };
    try {
      await this.#sending(() => this.#client.create(events, namespace, event));
      return true;
    } catch (error) {
      this.#log.warn({ kind, namespace, name, error: messageOf(error) }, 'could not create an Event');
      return false;
    }
  }
}
