import { html } from 'hono/html';
import type { DevContainer } from '../../api/devcontainer.ts';
import type { Board, Change, Row } from '../board.ts';
import { spansOf, type Span } from '../timeline.ts';
import { ago, badge, roughly, rowOf, type Html } from './parts.ts';

export function workspaceRow(row: Row<DevContainer, Change>, board: Board): Html {
  const { metadata, spec, status } = row.object;
  const spans = spansOf(row.steps, board.now);
  const [first, last] = [spans[0], spans.at(-1)];
  const began = first?.change.to === 'discovered' || !first ? 'created' : '…';
  const isTroubled = ['failed', 'degraded', 'starting', 'queued'].includes(row.phase);
  const caption = isTroubled
    ? status.message
    : html`${began} ${ago(first?.change.at ?? metadata.creationTimestamp, board.now)}`;
  return rowOf(row, board, {
    subtitle: spec.git?.url?.replace(/^https?:\/\//, '') ?? spec.config?.image ?? spec.poolRef?.name ?? '',
    picture: html`<svg class="bar" role="img" aria-label="${spans.map(labelOf).join(', ')}">${spans.map(segment)}</svg>
      <span class="caption"><span>${caption}</span><span>${last && labelOf(last)}</span></span>`,
    columns: ['When', 'Phase', 'For', 'Reason', 'Message'],
    cells: spans.map(({ change, ms }) => [
      ago(change.at, board.now),
      badge(change.to),
      roughly(ms),
      change.reason,
      change.message,
    ]),
  });
}

/** Drawn with attributes, since the page's policy allows no inline style. */
function segment(span: Span): Html {
  const { change, left, width } = span;
  return html`<rect class="${change.to}" x="${left.toFixed(2)}%" width="${width.toFixed(2)}%" height="100%"
    ><title>${labelOf(span)}: ${change.reason}</title></rect
  >`;
}

function labelOf({ change, ms }: Span): string {
  return `${change.to} for ${roughly(ms)}`;
}
