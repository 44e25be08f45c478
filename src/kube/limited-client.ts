import pLimit, { type LimitFunction } from 'p-limit';
import { KubeClient } from './client.ts';
import type { Leadership } from './leadership.ts';
import type { Request } from './transport.ts';

/**
 * A leader's client. It sends a limited number of requests at once, and none after the leadership has ended.
 * After a takeover every object may need a request. Sent all at once, they would delay the Lease's renewal.
 */
export class LimitedClient extends KubeClient {
  readonly #client: KubeClient;
  readonly #leadership: Leadership;
  readonly #limit: LimitFunction;

  /** The requests go over the connections of `client`. */
  constructor(client: KubeClient, leadership: Leadership, maxRequests: number) {
    super(client.config);
    this.#client = client;
    this.#leadership = leadership;
    this.#limit = pLimit(maxRequests);
  }

  override open(request: Request): ReturnType<KubeClient['open']> {
    return this.#limit(() => {
      this.#leadership.check();
      return this.#client.open(request);
    });
  }
}
