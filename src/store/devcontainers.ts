/** Writes the history of DevContainers, and loads the last recorded state of those that exist. */
import type { Memory } from '../api/devcontainer.ts';
import { shownTransitions, type Phase, type Transition } from '../api/lifecycle.ts';
import type { Ref } from '../kube/objects.ts';
import { writeRows } from './bulk.ts';
import type { Client, Provider, Transaction } from './driver.ts';
import { extendHistory, type Head, type Offer } from './extend-history.ts';
import type { DevContainerState, DevContainerTransition } from './generated/sqlite/client.ts';
import { limitTransitions } from './pruning.ts';

export interface Recording extends Offer, Ref {
  memory: Memory;
}

/** The newest transitions in the database, and the controller's state that was stored with them. */
export interface Recorded {
  transitions: Transition[];
  memory: Memory;
}

export interface LiveDevContainer extends Ref {
  uid: string;
  createdAt: Date;
  transitionId: string;
  phase: string;
  /** Its position in the admission queue, if it is queued. */
  ticket?: number;
}

export async function loadLiveDevContainers(client: Client): Promise<LiveDevContainer[]> {
  const rows = await client.devContainerState.findMany({
    where: { deletedAt: null },
    select: { uid: true, namespace: true, name: true, createdAt: true, transitionId: true, phase: true, memory: true },
  });
  return rows.map(({ memory, ...row }) => ({ ...row, ticket: (JSON.parse(memory) as Memory).ticket }));
}

/** The UIDs among these whose deletion is recorded. */
export async function closedAmong(client: Client, uids: string[]): Promise<string[]> {
  const where = { uid: { in: uids }, deletedAt: { not: null } };
  return (await client.devContainerState.findMany({ where, select: { uid: true } })).map(({ uid }) => uid);
}

/** Appends the new transitions of each recording. A recording without any only reads the end of the history. */
export async function recordTransitions(
  tx: Transaction,
  recordings: Recording[],
  provider: Provider,
): Promise<Recorded[]> {
  const stored = await tx.devContainerState.findMany({ where: { uid: { in: recordings.map(({ uid }) => uid) } } });
  const states = new Map(stored.map((state) => [state.uid, state]));
  const results: Recorded[] = [];
  const rows: DevContainerTransition[] = [];
  const heads: Omit<DevContainerState, 'id'>[] = [];
  for (const recording of recordings) {
    const { uid } = recording;
    const state = states.get(uid);
    const { known, tail } = await compareWithStored(tx, recording, state);
    const added = extendHistory(recording, state && headOf(state), known, new Date());
    const isDatabaseAhead = added.length === 0 && state && state.transitionId !== recording.transitions.at(-1)?.id;
    const memory = isDatabaseAhead ? (JSON.parse(state.memory) as Memory) : recording.memory;
    results.push({ transitions: [...tail, ...added].slice(-shownTransitions), memory });
    rows.push(...added.map((it) => ({ ...it, uid, seq: it.seq!, from: it.from ?? null, at: new Date(it.at) })));
    if (added.length > 0) heads.push(stateAfter(recording, added.at(-1)!));
  }
  await writeRows(tx, provider, { name: 'devcontainer_transition' }, rows);
  await writeRows(tx, provider, { name: 'devcontainer_lifecycle_state', key: ['uid'] }, heads);
  for (const head of heads) await limitTransitions(tx, head);
  return results;
}

/** Finds which of the offered transitions are already stored, and the newest stored transitions. */
async function compareWithStored(
  tx: Transaction,
  { uid, transitions }: Recording,
  state: DevContainerState | undefined,
): Promise<{ known: Set<string>; tail: Transition[] }> {
  const upToHead = transitions.slice(0, transitions.findIndex(({ id }) => id === state?.transitionId) + 1);
  // Usually the offer continues from the head, so nothing more needs to be read.
  if (!state || upToHead.at(-1)?.seq === state.seq)
    return { known: new Set(upToHead.map(({ id }) => id)), tail: upToHead };
  const id = { in: transitions.map((it) => it.id) };
  const known = await tx.devContainerTransition.findMany({ where: { id }, select: { id: true } });
  const tail = await tx.devContainerTransition.findMany({
    where: { uid },
    orderBy: { seq: 'desc' },
    take: shownTransitions,
  });
  return { known: new Set(known.map((it) => it.id)), tail: tail.reverse().map(transitionOf) };
}

function headOf({ transitionId, seq, phase }: DevContainerState): Head {
  return { id: transitionId, seq, phase: phase as Phase };
}

function stateAfter(
  { uid, namespace, name, createdAt, memory }: Recording,
  last: Transition,
): Omit<DevContainerState, 'id'> {
  const at = new Date(last.at);
  return {
    uid,
    namespace,
    name,
    phase: last.to,
    reason: last.reason,
    seq: last.seq!,
    transitionId: last.id,
    memory: JSON.stringify(memory),
    createdAt: new Date(createdAt),
    updatedAt: at,
    deletedAt: last.to === 'deleted' ? at : null,
  };
}

export function transitionOf({ id, seq, from, to, reason, message, at }: DevContainerTransition): Transition {
  return {
    id,
    seq,
    from: (from ?? undefined) as Phase | undefined,
    to: to as Phase,
    reason,
    message,
    at: at.toISOString(),
  };
}
