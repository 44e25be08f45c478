/** Lays a DevContainer's transitions out along a bar. Pure. */
import type { TransitionItem } from './board.ts';

export interface Span {
  transition: TransitionItem;
  ms: number;
  /** In percent of the bar. */
  left: number;
  width: number;
}

/** A start of one second must stay visible beside a week of running, so every span has at least this width. */
const minWidth = 1.2;

export function spansOf(transitions: TransitionItem[], now: Date): Span[] {
  const times = [...transitions.map(({ at }) => Date.parse(at)), now.getTime()];
  // The operator's clock may be ahead of this one, or may have been set back.
  const lengths = transitions.map((_, index) => Math.max(times[index + 1]! - times[index]!, 1));
  const total = lengths.reduce((sum, ms) => sum + ms, 0);
  const spareWidth = 100 - minWidth * transitions.length;
  let left = 0;
  return transitions.map((transition, index) => {
    const ms = lengths[index]!;
    const span = { transition, ms, left, width: minWidth + (spareWidth * ms) / total };
    left += span.width;
    return span;
  });
}
