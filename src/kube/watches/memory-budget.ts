/**
 * Bounds the memory that cached objects take, for each namespace and in all.
 * When a limit is passed, one account is evicted: the one that grew, unless another is more than twice as large.
 * So a large watch cannot crowd out small ones, and watches of about the same size do not evict each other in turn.
 */

const mebibyte = 1024 * 1024;

export interface MemoryLimits {
  perNamespace: number;
  total: number;
}

/** One holder's share of the budget. */
export interface Account {
  /** Aborted when the account is closed or evicted. The holder must then drop what it holds. */
  readonly signal: AbortSignal;
  /** Adds bytes, or returns them if negative. This may evict this account or another. */
  charge(bytes: number): void;
  /** Closes the account, and makes the error the reason of its signal. */
  close(error?: Error): void;
}

interface Balance {
  bytes: number;
}

interface NamespaceBalance extends Balance {
  accounts: Set<Account & Balance>;
}

export class MemoryBudget {
  readonly #limits: MemoryLimits;
  readonly #namespaces = new Map<string, NamespaceBalance>();
  #total = 0;

  constructor(limits: MemoryLimits) {
    this.#limits = limits;
  }

  /** The account is closed when `until` is aborted. */
  open(namespace: string, until: AbortSignal): Account {
    const group = this.#namespaces.get(namespace) ?? { bytes: 0, accounts: new Set() };
    const closed = new AbortController();
    const add = (bytes: number): void => {
      account.bytes += bytes;
      group.bytes += bytes;
      this.#total += bytes;
    };
    const onAbort = (): void => account.close();
    const account: Account & Balance = {
      bytes: 0,
      signal: closed.signal,
      charge: (bytes) => {
        if (closed.signal.aborted) return;
        add(bytes);
        this.#enforce(group, account);
      },
      close: (error) => {
        if (closed.signal.aborted) return;
        add(-account.bytes);
        group.accounts.delete(account);
        if (group.accounts.size === 0) this.#namespaces.delete(namespace);
        until.removeEventListener('abort', onAbort);
        closed.abort(error);
      },
    };
    this.#namespaces.set(namespace, group);
    group.accounts.add(account);
    if (until.aborted) account.close();
    else until.addEventListener('abort', onAbort);
    return account;
  }

  #enforce(group: NamespaceBalance, grown: Account & Balance): void {
    const { perNamespace, total } = this.#limits;
    while (group.bytes > perNamespace) {
      victimAmong(group.accounts, grown).close(overLimit(perNamespace, 'in one namespace'));
    }
    while (this.#total > total) {
      const largest = victimAmong(this.#namespaces.values(), group);
      const victim = largest === group ? victimAmong(group.accounts, grown) : largestOf(largest.accounts);
      victim.close(overLimit(total, 'in all namespaces together'));
    }
  }
}

function victimAmong<T extends Balance>(candidates: Iterable<T>, grown: T): T {
  const largest = largestOf(candidates);
  return largest.bytes > 2 * grown.bytes ? largest : grown;
}

function largestOf<T extends Balance>(candidates: Iterable<T>): T {
  return [...candidates].reduce((a, b) => (b.bytes > a.bytes ? b : a));
}

function overLimit(limit: number, scope: string): Error {
  const advice = 'narrow the selector, or run fewer resource checks at once';
  return new Error(
    `watched objects may take ${limit / mebibyte} MiB of memory ${scope}, and these do not fit: ${advice}`,
  );
}

const sizes = new WeakMap<object, number>();

/** Estimates the heap that parsed JSON takes. The length of its text would not do: `{}` takes some 60 bytes. */
export function sizeOf(object: object): number {
  let bytes = sizes.get(object);
  if (bytes !== undefined) return bytes;
  bytes = 0;
  for (const pending: unknown[] = [object]; pending.length > 0;) {
    const value = pending.pop();
    bytes += 24;
    // V8 stores a string with two bytes for each character unless all are Latin-1.
    if (typeof value === 'string') bytes += value.length * (/[\u0100-\uffff]/.test(value) ? 2 : 1);
    if (typeof value !== 'object' || value === null) continue;
    bytes += 40;
    if (Array.isArray(value)) for (const item of value) pending.push(item);
    else for (const [key, item] of Object.entries(value)) pending.push(key, item);
  }
  sizes.set(object, bytes);
  return bytes;
}
