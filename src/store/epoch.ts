/** The fence that keeps a deposed leader from writing, and the record of each leadership. */
import type { Client, Transaction } from './driver.ts';

export class WrongEpoch extends Error {
  override message = "the database is at another leader's epoch";
}

export interface OperatorRun {
  epoch: number;
  identity: string;
  startedAt: Date;
  cleanShutdownAt: Date | null;
}

export async function readEpoch(client: Client): Promise<number> {
  return (await client.leaderEpoch.findUnique({ where: { id: 1 } }))?.epoch ?? 0;
}

/** Locks the epoch's row until the transaction ends, so a successor registers wholly before or after it. */
export async function fence(tx: Transaction, epoch: number): Promise<void> {
  const locked = await tx.$executeRaw`UPDATE leader_epoch SET epoch = epoch WHERE epoch = ${epoch}`;
  if (locked !== 1) throw new WrongEpoch();
}

/** Raises the database to this epoch, and rejects if it is at a later one. Resolves with the previous leader's record. */
export async function registerEpoch(
  tx: Transaction,
  epoch: number,
  identity: string,
): Promise<OperatorRun | undefined> {
  await tx.$executeRaw`
    INSERT INTO leader_epoch (id, epoch) VALUES (1, ${epoch})
    ON CONFLICT (id) DO UPDATE SET epoch = excluded.epoch WHERE leader_epoch.epoch < excluded.epoch`;
  await fence(tx, epoch);
  await tx.operatorRun.upsert({ where: { epoch }, create: { epoch, identity, startedAt: new Date() }, update: {} });
  return (await tx.operatorRun.findFirst({ where: { epoch: { lt: epoch } }, orderBy: { epoch: 'desc' } })) ?? undefined;
}

export async function markCleanShutdown(tx: Transaction, epochs: number[]): Promise<void> {
  await tx.operatorRun.updateMany({ where: { epoch: { in: epochs } }, data: { cleanShutdownAt: new Date() } });
}
