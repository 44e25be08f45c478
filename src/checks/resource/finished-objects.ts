/**
 * Remembers the objects that one run has seen finish, so that their result still counts after they are deleted.
 * A Job with `ttlSecondsAfterFinished: 0` is gone within milliseconds of completing.
 *
 * Only a state from before the deletion began is kept, since deleting a pod also ends it.
 */
import { sizeOf, type Account } from '../../kube/watches/memory-budget.ts';
import { isFinished, type Watched } from './readiness.ts';

export class FinishedObjects {
  readonly #account: Account;
  /** `bytes` is zero while the watch's cache holds the same object. */
  readonly #byName = new Map<string, { object: Watched; bytes: number }>();
  #startVersion = 0;

  constructor(account: Account) {
    this.#account = account;
    account.signal.addEventListener('abort', () => this.#byName.clear());
  }

  /**
   * Marks the version at which the run began, and notes objects that existed then.
   * A shared watch can lag, and report an object that was already gone by that version.
   */
  begin(resourceVersion: string, existing: Watched[]): void {
    const version = Number(resourceVersion);
    for (const [name, { object }] of this.#byName) if (versionOf(object) <= version) this.#forget(name);
    for (const object of existing) this.note(object);
    this.#startVersion = version;
  }

  note(object: Watched): void {
    const { name, uid, deletionTimestamp } = object.metadata;
    const known = this.#byName.get(name)?.object;
    if (versionOf(object) <= Math.max(this.#startVersion, known ? versionOf(known) : 0)) return;
    if (deletionTimestamp && known?.metadata.uid === uid) return this.noteRemoved(name);
    this.#forget(name);
    if (!deletionTimestamp && isFinished(object) && !this.#account.signal.aborted) {
      this.#byName.set(name, { object, bytes: 0 });
    }
  }

  noteRemoved(name: string): void {
    const entry = this.#byName.get(name);
    if (entry?.bytes !== 0) return;
    entry.bytes = sizeOf(entry.object);
    this.#account.charge(entry.bytes);
  }

  /** Adds the finished objects that are gone or being deleted. A new object of the same name takes precedence. */
  addTo(objects: Watched[]): Watched[] {
    // After an eviction, a failure may have been forgotten.
    this.#account.signal.throwIfAborted();
    const all = new Map(objects.map((object) => [object.metadata.name, object]));
    for (const [name, { object }] of this.#byName) {
      const now = all.get(name)?.metadata;
      if (!now || (now.deletionTimestamp && now.uid === object.metadata.uid)) all.set(name, object);
    }
    return [...all.values()];
  }

  #forget(name: string): void {
    this.#account.charge(-(this.#byName.get(name)?.bytes ?? 0));
    this.#byName.delete(name);
  }
}

function versionOf({ metadata }: Watched): number {
  return Number(metadata.resourceVersion);
}
