/**
 * Sends Kubernetes Events. Nothing waits for one and none is retried: the history is the record.
 * What is over a limit is dropped, so that neither one flapping object nor a failing fleet floods the API server.
 */
import { LRUCache } from 'lru-cache';
import pLimit from 'p-limit';
import type { Logger } from 'pino';
import { messageOf } from '../errors.ts';
import type { KubeClient } from '../kube/client.ts';
import { events, type Kind, type Ref } from '../kube/objects.ts';
import { clip } from '../text.ts';
import type { EventContent } from './event-rules.ts';

const perObject = { events: 25, withinMs: 10 * 60_000 };
const maxWaiting = 1000;
const maxMessageLength = 1000;

export type Subject = Ref & { uid: string };

export class EventRecorder {
  readonly #client: KubeClient;
  readonly #identity: string;
  readonly #log: Logger;
  readonly #sending = pLimit(2);
  readonly #sent = new LRUCache<string, number>({ max: 10_000, ttl: perObject.withinMs, noUpdateTTL: true });

  constructor(client: KubeClient, identity: string, log: Logger) {
    this.#client = client;
    this.#identity = identity;
    this.#log = log;
  }

  /** Resolves with whether the cluster has the Event. */
  async send(
    { apiVersion, kind }: Kind<unknown>,
    { namespace, name, uid }: Subject,
    news: EventContent,
  ): Promise<boolean> {
    const count = this.#sent.get(uid) ?? 0;
    if (count >= perObject.events || this.#sending.pendingCount >= maxWaiting) return false;
    this.#sent.set(uid, count + 1);
    const now = new Date().toISOString();
    const event = {
      ...news,
      message: clip(news.message, maxMessageLength),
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
      this.#log.warn({ kind, namespace, name, error: messageOf(error) }, 'an Event was not sent');
      return false;
    }
  }
}
