/**
 * Responds to HistoryRequests, and deletes those that their authors left behind.
 * Nothing here checks a right: the API server authenticated the author, and the chart's admission policy checked the
 * author's right on the object that the request names. A request can read only its own namespace.
 */
import type { Logger } from 'pino';
import { historyRequests, maxResponseLength, type HistoryRequest } from '../api/history-request.ts';
import { messageOf } from '../errors.ts';
import type { KubeClient } from '../kube/client.ts';
import { Informer } from '../kube/informer.ts';
import { hasCode } from '../kube/transport.ts';
import { FairSemaphore } from '../runtime/fair-semaphore.ts';
import { sleepUnlessAborted } from '../timers.ts';
import { encrypt } from './encryption.ts';
import { defaultPageSize } from './parameters.ts';

const slotsPerNamespace = 4;
/** A request keeps its semaphore slot for its response's size divided by this rate, which limits the writes to etcd. */
const bytesPerSecondPerSlot = 64 * 1024;
const retryMs = 1000;

interface App {
  request(path: string): Response | Promise<Response>;
}

export interface ResponderOptions {
  client: KubeClient;
  /** Serves the history routes and /health without asking for credentials. */
  app: App;
  /** Every namespace when unset. */
  namespaces?: string[];
  log: Logger;
  /** Counted from when this replica first sees a request, so that no two clocks are compared. */
  lifetimeMs?: number;
}

export class HistoryResponder {
  readonly #options: ResponderOptions;
  readonly #requests: Informer<HistoryRequest>;
  readonly #slots = new FairSemaphore({ total: 64, perGroup: slotsPerNamespace });
  /** By UID. Aborting one ends the work on that request. */
  readonly #active = new Map<string, AbortController>();

  constructor(options: ResponderOptions) {
    const { client, namespaces, log } = options;
    this.#options = options;
    this.#requests = new Informer(client, historyRequests, { namespaces, log, trim: dropUnusedFields });
  }

  /** Serves until the signal is aborted. */
  start(signal: AbortSignal): void {
    this.#requests.onChange((request, previous) => {
      if (previous) this.#track(previous);
      this.#track(request);
    }, signal);
    signal.addEventListener('abort', () => this.#active.forEach((work) => work.abort()));
    this.#requests.start(signal);
  }

  #track(request: HistoryRequest): void {
    const { uid } = request.metadata;
    if (this.#requests.get(request.metadata)?.metadata.uid !== uid) {
      this.#active.get(uid)?.abort();
      this.#active.delete(uid);
    } else if (!this.#active.has(uid)) {
      const work = new AbortController();
      this.#active.set(uid, work);
      void this.#serve(request, work.signal);
    }
  }

  async #serve(request: HistoryRequest, gone: AbortSignal): Promise<void> {
    const { client, lifetimeMs = 30_000 } = this.#options;
    const expiry = new AbortController();
    void this.#retry(request, expiry.signal, (latest) => this.#respond(latest));
    await sleepUnlessAborted(lifetimeMs, gone);
    expiry.abort();
    await this.#retry(request, gone, (latest) => client.delete(historyRequests, latest));
  }

  /** Runs one step on the newest version of a request, in a slot of its namespace, until the step succeeds. */
  async #retry(
    { metadata }: HistoryRequest,
    signal: AbortSignal,
    step: (latest: HistoryRequest) => Promise<unknown>,
  ): Promise<void> {
    const { namespace, name } = metadata;
    const onLatest = async (): Promise<unknown> => {
      const latest = this.#requests.get(metadata);
      return latest?.metadata.uid === metadata.uid && step(latest);
    };
    for (; !signal.aborted; await sleepUnlessAborted(retryMs, signal)) {
      try {
        await this.#slots.run(namespace, onLatest, signal);
        return;
      } catch (error) {
        if (signal.aborted || hasCode(error, 404, 409)) continue;
        this.#options.log.warn({ namespace, name, error: messageOf(error) }, 'cannot serve a HistoryRequest');
      }
    }
  }

  async #respond(request: HistoryRequest): Promise<void> {
    const { client, app } = this.#options;
    const observedGeneration = request.metadata.generation;
    if (request.status.observedGeneration === observedGeneration) return;
    // Only an unusable public key makes this fail, and no retry would help.
    const response = await responseTo(request, app).catch(() => '');
    await client.replaceStatus(historyRequests, request, { observedGeneration, response });
    await new Promise((resolve) => setTimeout(resolve, (1000 * response.length) / bytesPerSecondPerSlot).unref());
  }
}

/** The encrypted response. A page that would not fit in the status is shortened, and its `next` leads to the rest. */
export async function responseTo({ metadata, spec }: HistoryRequest, app: App): Promise<string> {
  const path = spec.path === 'health' ? '/health' : `/api/v1/namespaces/${metadata.namespace}/${spec.path}`;
  const query = new URLSearchParams(spec.query);
  const sizeParameter = query.has('tail') ? 'tail' : 'limit';
  for (;;) {
    const response = await app.request(`${path}?${query.toString()}`);
    const encrypted = await encrypt({ status: response.status, body: await response.json() }, spec.publicKey);
    if (encrypted.length <= maxResponseLength) return encrypted;
    const size = Number(query.get(sizeParameter) ?? defaultPageSize);
    if (size === 1) {
      const error = 'one item of this list is too large for a HistoryRequest: read it through the HTTP API';
      return encrypt({ status: 413, body: { error } }, spec.publicKey);
    }
    query.set(sizeParameter, String(Math.ceil(((size * maxResponseLength) / encrypted.length) * 0.5)));
  }
}

function dropUnusedFields({ metadata, status }: HistoryRequest): void {
  status.response = metadata.labels = metadata.annotations = undefined;
}
