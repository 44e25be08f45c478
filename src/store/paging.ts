/** Lists are paged by position, not by offset, so a late page is as cheap as the first. */

/** The sort key of one row: an integer, such as a `seq`, or a time in milliseconds and an `id`. */
export type Position = number[];

export interface Paging {
  limit: number;
  /** The position of the last item of the previous page. */
  after?: Position;
}

export interface Page<T> {
  items: T[];
  /** Set when there may be more. */
  next?: Position;
}

/** One row more than the limit is read, to learn whether there is another page. */
export function page<Row, T>(
  rows: Row[],
  { limit }: Paging,
  positionOf: (row: Row) => Position,
  itemOf: (row: Row) => T,
): Page<T> {
  return {
    items: rows.slice(0, limit).map(itemOf),
    next: rows.length > limit ? positionOf(rows[limit - 1]!) : undefined,
  };
}

/** A position's parts as 32-bit integers. A cursor from another list may hold a time, which PostgreSQL would reject. */
export function integersOf(position: Position = []): number[] {
  return position.map((part) => Math.min(part, 2 ** 31 - 1));
}

/** Selects the rows after a position in the order of a time and then `id`, in a form that an index can seek to. */
export function afterTime(column: string, position: Position = []): object {
  const [time, id] = [new Date(position[0] ?? 0), integersOf(position)[1] ?? 0];
  return { [column]: { gte: time }, NOT: { [column]: time, id: { lte: id } } };
}
