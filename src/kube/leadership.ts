/**
 * One spell of holding the Lease. It ends before anybody else can believe the Lease to be free, and measures that
 * on the monotonic clock, so neither a frozen process nor a jump of the wall clock can stretch it.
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
    /** The epoch. */
    leaseTransitions?: number;
    acquireTime?: string;
    renewTime?: string;
  };
}

export const leases: Kind<Lease> = { apiVersion: 'coordination.k8s.io/v1', kind: 'Lease', plural: 'leases' };

class NotLeading extends Error {
  override message = 'this replica no longer holds the Lease';
}

/** Leases take times with exactly six fractional digits. */
export function microTime(): string {
  return new Date().toISOString().replace('Z', '000Z');
}

export class Leadership {
  readonly #client: KubeClient;
  readonly #lease: Lease;
  readonly #ended = new AbortController();
  readonly #renewEveryMs: number;
  /** A tenth shorter than the Lease, so that this leader stops before another can begin. */
  readonly #validMs: number;
  #epoch: number;
  #validUntil = 0;
  #lapse?: NodeJS.Timeout;

  /** `askedAt` is when the write that won the Lease was sent. */
  constructor(client: KubeClient, lease: Lease, askedAt: number) {
    this.#client = client;
    this.#lease = lease;
    this.#epoch = lease.spec!.leaseTransitions!;
    const durationMs = lease.spec!.leaseDurationSeconds! * 1000;
    this.#renewEveryMs = durationMs / 5;
    this.#validMs = durationMs * 0.9;
    setMaxListeners(0, this.signal);
    this.#extend(askedAt);
    void this.#keepRenewing();
  }

  get epoch(): number {
    return this.#epoch;
  }

  get signal(): AbortSignal {
    return this.#ended.signal;
  }

  /** Throws unless the Lease is still ours. Timers run late after a freeze, so call this right before acting. */
  check(): void {
    if (performance.now() >= this.#validUntil) this.end();
    this.signal.throwIfAborted();
  }

  /** Moves the Lease to a higher epoch, which only its holder can do. */
  async raiseEpoch(epoch: number): Promise<void> {
    await this.#write('leaseTransitions', epoch);
    this.#epoch = epoch;
  }

  end(): void {
    clearTimeout(this.#lapse);
    this.#ended.abort(new NotLeading());
  }

  /** Ends the term and frees the Lease, so that a standby need not wait for it to run out. */
  async release(): Promise<void> {
    this.end();
    await this.#write('holderIdentity', '');
  }

  async #keepRenewing(): Promise<void> {
    let askedAt = performance.now();
    for (;;) {
      await sleepUnlessAborted(askedAt + this.#renewEveryMs - performance.now(), this.signal);
      askedAt = performance.now();
      try {
        this.check();
        await this.#write('renewTime', microTime());
        this.#extend(askedAt);
      } catch {
        if (this.signal.aborted) return;
      }
    }
  }

  #extend(askedAt: number): void {
    this.signal.throwIfAborted();
    this.#validUntil = askedAt + this.#validMs;
    clearTimeout(this.#lapse);
    this.#lapse = setTimeout(() => this.end(), Math.max(this.#validUntil - performance.now(), 0));
  }

  /** Compares the holder rather than the version, so a write whose reply was lost does no harm. */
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
