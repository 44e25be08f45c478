/**
 * Joins numbered items (transitions or attempts) from the history with those that a status shows, oldest first.
 * The status wins, and its newest item ends the result, so a reader never gets ahead of the object that it shows. Pure.
 */
export function mergeHistory<T>(recorded: T[], shown: T[], numberOf: (item: T) => number): T[] {
  const newest = Math.max(0, ...shown.map(numberOf));
  const byNumber = new Map([...recorded, ...shown].map((item) => [numberOf(item), item]));
  return [...byNumber.values()].filter((item) => numberOf(item) <= newest).sort((a, b) => numberOf(a) - numberOf(b));
}
