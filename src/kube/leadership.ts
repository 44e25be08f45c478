/**
 * One period of holding the leader election Lease, from acquiring it to losing or releasing it.
 *
 * Guarantee: leadership ends before any other replica can consider the Lease expired. The deadline is measured on the
 * monotonic clock, so neither a frozen process nor a jump of the wall clock can extend it.
 */
import { setMaxListeners } from 'node:events';
import { sleepUnlessAborted } from '../timers.ts';
import type { KubeClient } from './client.ts';
import { pathOf, type Kind, type KubeObject } from './objects.ts';
import { hasCode } from './transport.ts';

export interface Lease extends KubeObject {
  spec?: {
    holderIdentity?: string;
    leaseDurationSeconds?: number;
    /** Berth's epoch: a number that rises with each new leader, and fences off the writes of earlier ones. */
    leaseTransitions?: number;
    acquireTime?: string;
    renewTime?: string;
  };
}

export const leases: Kind<Lease> = { apiVersion: 'coordination.k8s.io/v1', kind: 'Lease', plural: 'leases' };

class LeadershipLost extends Error {
  override message = 'this replica no longer holds the Lease';
}

/** The current time as a Kubernetes MicroTime, which must have exactly six fractional digits. */
export function microTime(): string {
  return new Date().toISOString().replace('Z', '000Z');
}

export class Leadership {
  readonly #client: KubeClient;
  readonly #lease: Lease;
  readonly #ended = new AbortController();
  readonly #renewEveryMs: number;
  /** 90% of the Lease's duration, so that this leader stops before another can start. */
  readonly #validMs: number;
  #epoch: number;
  #validUntil = 0;
  #expiryTimer?: NodeJS.Timeout;

  /** `sentAt` is the `performance.now()` at which the request that acquired the Lease was sent. */
  constructor(client: KubeClient, lease: Lease, sentAt: number) {
    this.#client = client;
    this.#lease = lease;
    this.#epoch = lease.spec!.leaseTransitions!;
    const durationMs = lease.spec!.leaseDurationSeconds! * 1000;
    this.#renewEveryMs = durationMs / 5;
    this.#validMs = durationMs * 0.9;
    setMaxListeners(0, this.signal);
    this.#extend(sentAt);
    void this.#keepRenewing();
  }

  get epoch(): number {
    return this.#epoch;
  }

  /** Aborted when leadership ends. */
  get signal(): AbortSignal {
    return this.#ended.signal;
  }

  /**
   * Throws unless this replica is still the leader. Call it right before each action: after the process was frozen,
   * `signal` is aborted late.
   */
  check(): void {
    if (performance.now() >= this.#validUntil) this.end();
    this.signal.throwIfAborted();
  }

  /** Writes a higher epoch to the Lease. Fails if this replica no longer holds it. */
  async raiseEpoch(epoch: number): Promise<void> {
    await this.#write('leaseTransitions', epoch);
    this.#epoch = epoch;
  }

  end(): void {
    clearTimeout(this.#expiryTimer);
    this.#ended.abort(new LeadershipLost());
  }

  /** Ends leadership and clears the Lease's holder, so that a standby need not wait for the Lease to expire. */
  async release(): Promise<void> {
    this.end();
    await this.#write('holderIdentity', '');
  }

  async #keepRenewing(): Promise<void> {
    let sentAt = performance.now();
    for (;;) {
      await sleepUnlessAborted(sentAt + this.#renewEveryMs - performance.now(), this.signal);
      sentAt = performance.now();
      try {
        this.check();
        await this.#write('renewTime', microTime());
        this.#extend(sentAt);
      } catch {
        if (this.signal.aborted) return;
      }
    }
  }

  #extend(sentAt: number): void {
    this.signal.throwIfAborted();
    this.#validUntil = sentAt + this.#validMs;
    clearTimeout(this.#expiryTimer);
    this.#expiryTimer = setTimeout(() => this.end(), Math.max(this.#validUntil - performance.now(), 0));
  }

  /**
   * Patches one field if this replica still holds the Lease. It tests the holder instead of `resourceVersion`, so the
   * next write still succeeds after one whose response was lost.
   */
  async #write(field: keyof NonNullable<Lease['spec']>, value: string | number): Promise<void> {
    const { holderIdentity, acquireTime } = this.#lease.spec!;
    const body = [
      { op: 'test', path: '/spec/holderIdentity', value: holderIdentity },
      { op: 'test', path: '/spec/acquireTime', value: acquireTime },
      { op: 'add', path: `/spec/${field}`, value },
    ];
    const path = pathOf(leases, this.#lease.metadata);
    try {
      const contentType = 'application/json-patch+json';
      await this.#client.json({ method: 'PATCH', path, body, contentType, timeoutMs: 2 * this.#renewEveryMs });
    } catch (error) {
      if (hasCode(error, 404, 422)) this.end();
      throw error;
    }
  }
}
