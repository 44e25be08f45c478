/**
 * Writes many rows in one statement. Prisma's own upsert takes one row at a time, and its `createMany` plans anew for
 * each number of rows. Here the rows are one JSON parameter, so the statement is always the same.
 */
import type { Provider, Transaction } from './driver.ts';

type Row = Record<string, string | number | Date | null>;

interface Table<T> {
  name: string;
  /** With a key, an existing row is overwritten, and the last of several rows with the same key wins. */
  key?: (keyof T & string)[];
}

export async function writeRows<T extends Row>(
  tx: Transaction,
  provider: Provider,
  { name, key }: Table<T>,
  all: T[],
): Promise<void> {
  const rows = key ? [...new Map(all.map((row) => [key.map((column) => row[column]).join(), row])).values()] : all;
  if (rows.length === 0) return;
  const columns = Object.keys(rows[0]!);
  const names = (list: string[]): string => list.map((column) => `"${column}"`).join();
  const select =
    provider === 'sqlite'
      ? `SELECT ${columns.map((column) => `value ->> '${column}'`).join()} FROM jsonb_each(?) WHERE true`
      : `SELECT ${names(columns)} FROM json_populate_recordset(NULL::${name}, $1::text::json)`;
  const updates = columns.filter((column) => !key?.includes(column)).map((it) => `"${it}" = excluded."${it}"`);
  const onConflict = key ? `ON CONFLICT (${names(key)}) DO UPDATE SET ${updates.join()}` : '';
  const json = JSON.stringify(rows.map(serialize));
  await tx.$executeRawUnsafe(`INSERT INTO ${name} (${names(columns)}) ${select} ${onConflict}`, json);
}

/** Formats times exactly as Prisma does for SQLite, which compares them as text. */
function serialize(row: Row): Row {
  const copy = { ...row };
  for (const column in copy) {
    const value = copy[column];
    if (value instanceof Date) copy[column] = value.toISOString().replace('Z', '+00:00');
    else if (typeof value === 'string') copy[column] = value.toWellFormed();
  }
  return copy;
}
