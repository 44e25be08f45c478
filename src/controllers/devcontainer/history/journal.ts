/**
 * What the leader knows of each DevContainer, and how that is kept in step with the database.
 * A status can be behind the database (a crash before the status write) or ahead of it (an outage, a restore).
 * Either way the entry is offered to the store, and becomes what the store answers.
 */
import { memory, type DevContainer } from '../../../api/devcontainer.ts';
import type { Phase, Transition } from '../../../api/lifecycle.ts';
import { keyOf, type Ref } from '../../../kube/objects.ts';
import { Entries } from '../../../runtime/entries.ts';
import type { Database } from '../../../store/database.ts';
import { closedAmong, loadLiveDevContainers, recordTransitions, type Recording } from '../../../store/devcontainers.ts';
import type { Writer } from '../../../store/writer.ts';
import type { Tombstones } from './tombstones.ts';
import { isRecorded, isTrailOf } from './transitions.ts';

export interface Entry extends Recording {
  /** The id of the last transition in the database, as far as is known. */
  storedId?: string;
  /** Taken over from another leader, and not yet known to rest on caches that have caught up with that one's. */
  isInherited?: boolean;
  /** The phase and the place in line that the database had when it was last loaded. */
  storedPhase?: Phase;
  storedTicket?: number;
  /** Set once Berth itself has asked for its deletion. */
  expired?: boolean;
}

export class Journal {
  readonly entries = new Entries<Entry>();
  readonly #database: Database;
  readonly #writer: Writer;
  readonly #tombstones: Tombstones;

  constructor(database: Database, writer: Writer, tombstones: Tombstones) {
    this.#tombstones = tombstones;
    this.#database = database;
    this.#writer = writer;
  }

  async load(): Promise<void> {
    const rows = await this.#database.use(loadLiveDevContainers);
    for (const uid of await this.#database.use((client) => closedAmong(client, [...this.#tombstones.keys()])))
      this.#tombstones.delete(uid);
    for (const object of this.#tombstones.values()) this.open(object);
    for (const entry of this.entries.all()) entry.storedId = undefined;
    for (const row of rows) {
      Object.assign(this.#entry(row, row.createdAt.toISOString()), {
        storedId: row.transitionId,
        storedPhase: row.phase,
        storedTicket: row.ticket,
      });
    }
  }

  /** The entry of an object. It begins from the status, and begins again if that turns out to hold more. */
  open({ metadata, status }: DevContainer): Entry {
    const entry = this.#entry(metadata, metadata.creationTimestamp);
    if (status.transitions && mayBeBehind(entry, status.transitions) && isTrailOf(metadata.uid, status.transitions)) {
      entry.isInherited = true;
      entry.transitions = status.transitions;
      entry.memory = memory.parse(status);
    }
    return entry;
  }

  /** Takes in what the last status of a deleted DevContainer held. */
  recall({ uid }: Entry): void {
    const object = this.#tombstones.get(uid);
    if (object) this.open(object);
  }

  /** Whether the database is there, and is known to end otherwise than the entry does. */
  differs({ storedId, transitions }: Entry): boolean {
    return this.#writer.available && (storedId !== transitions.at(-1)?.id || !isRecorded(transitions));
  }

  /** Commits what the database lacks and takes on what it has. If it is down, the entry keeps waiting. */
  async record(entry: Entry): Promise<void> {
    if (!this.differs(entry)) return;
    const recorded = await this.#writer.commit(recordTransitions, { ...entry }).catch(() => undefined);
    if (recorded) Object.assign(entry, recorded, { storedId: recorded.transitions.at(-1)?.id });
  }

  #entry({ uid, namespace, name }: Ref & { uid: string }, createdAt: string): Entry {
    const create = (): Entry => ({ uid, namespace, name, createdAt, transitions: [], memory: {} });
    return this.entries.getOrCreate(keyOf({ namespace, name }), uid, create);
  }
}

/** The cached status that an entry began from may have been old, and a predecessor's last write can land late. */
function mayBeBehind({ transitions, isInherited }: Entry, shown: Transition[]): boolean {
  if (transitions.at(-1)?.to === 'deleted') return false;
  const isNew = !isRecorded(shown) && !transitions.some(({ id }) => id === shown.at(-1)!.id);
  return transitions.length === 0 || isInherited === true || isNew;
}
