/**
 * What the leader knows of each DevContainer, and how that is kept in sync with the database.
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
import { isRecorded, belongsTo } from './transitions.ts';

export interface Entry extends Recording {
  /** The id of the last transition in the database, as far as is known. */
  storedId?: string;
  /** Taken over from another leader, whose caches may have been ahead of this one's. */
  isInherited?: boolean;
  /** The phase and the ticket that the database had when it was last loaded. */
  storedPhase?: Phase;
  storedTicket?: number;
  /** Set once the API server has accepted Berth's own deletion of it, for its ttl. */
  isExpired?: boolean;
}

export function phaseOf({ transitions }: Entry): Phase | undefined {
  return transitions.at(-1)?.to;
}

export class Journal {
  readonly entries = new Entries<Entry>();
  readonly #database: Database;
  readonly #writer: Writer;
  readonly #tombstones: Tombstones['unrecorded'];

  constructor(database: Database, writer: Writer, tombstones: Tombstones) {
    this.#tombstones = tombstones.unrecorded;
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
    if (status.transitions && mayBeBehind(entry, status.transitions) && belongsTo(metadata.uid, status.transitions)) {
      entry.isInherited = true;
      entry.transitions = status.transitions;
      entry.memory = memory.parse(status);
    }
    return entry;
  }

  /** Adds the unrecorded transitions that a deleted DevContainer's last status held. */
  loadTombstone({ uid }: Entry): void {
    const object = this.#tombstones.get(uid);
    if (object) this.open(object);
  }

  /** Whether the database is up, and its last transition is not the entry's. */
  differs({ storedId, transitions }: Entry): boolean {
    return this.#writer.available && (storedId !== transitions.at(-1)?.id || !isRecorded(transitions));
  }

  /** Commits what the database lacks and adopts what it has. If the database is down, the entry keeps waiting. */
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
