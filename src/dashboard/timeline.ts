/** Lays a DevContainer's transitions out along a bar. Pure. */
import type { Change } from './board.ts';

export interface Span {
  change: Change;
  ms: number;
  /** In percent of the bar. */
  left: number;
  width: number;
}

/** A start of one second must stay visible beside a week of running, so each span is given this much beforehand. */
const leastWidth = 1.2;

export function spansOf(changes: Change[], now: Date): Span[] {
  const times = [...changes.map(({ at }) => Date.parse(at)), now.getTime()];
  // The operator's clock may be ahead of this one, or may have been set back.
  const lengths = changes.map((_, index) => Math.max(times[index + 1]! - times[index]!, 1));
  const total = lengths.reduce((sum, ms) => sum + ms, 0);
  const shared = 100 - leastWidth * changes.length;
  let left = 0;
  return changes.map((change, index) => {
    const ms = lengths[index]!;
    const span = { change, ms, left, width: leastWidth + (shared * ms) / total };
    left += span.width;
    return span;
  });
}
