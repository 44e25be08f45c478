/** The pieces that the views share. `html` escapes every value that is put into it, so users' text stays text. */
import { html } from 'hono/html';
import type { KubeObject } from '../../kube/objects.ts';
import type { Board, Row } from '../board.ts';

export type Html = ReturnType<typeof html>;

const units = { d: 86_400_000, h: 3_600_000, m: 60_000 };

/** A duration in its largest unit, such as 3h. */
export function roughDuration(ms: number): string {
  const [unit, size] = Object.entries(units).find(([, length]) => ms >= 2 * length) ?? ['s', 1000];
  return `${Math.floor(Math.max(ms, 0) / size)}${unit}`;
}

export function ago(time: string, now: Date): Html {
  return html`<time datetime="${time}" title="${time}">${roughDuration(now.getTime() - Date.parse(time))} ago</time>`;
}

/** A phase, an outcome or a state of health, in its colour. */
export function badge(word: string): Html {
  return html`<span class="badge ${word}">${word}</span>`;
}

export function notice(title: string, detail: string): Html {
  return html`<p class="notice" role="alert"><strong>${title}</strong> <span>${detail}</span></p>`;
}

export interface RowView {
  subtitle: string;
  chart: Html;
  columns: string[];
  /** One row for each transition or attempt, oldest first. */
  cells: unknown[][];
}

/** One object's row, which expands to a table of its history. */
export function rowOf(
  { object: { metadata, status }, phase }: Row<KubeObject & { status: { reason?: string; message?: string } }, unknown>,
  { namespace, open }: Board,
  view: RowView,
): Html {
  const { subtitle, chart } = view;
  return html`<details id="${metadata.uid}" class="row">
    <summary>
      <span class="who">
        <span class="name"
          >${namespace ? '' : html`<span class="quiet">${metadata.namespace}/</span>`}${metadata.name}</span
        >
        <span class="quiet" title="${subtitle}">${subtitle}</span>
      </span>
      <span class="state">${badge(phase)} <span class="quiet" title="${status.message}">${status.reason}</span></span>
      <span class="picture">${chart}</span>
    </summary>
    ${open.includes(metadata.uid) && historyOf(status.message, view)}
  </details>`;
}

function historyOf(message: string | undefined, { columns, cells }: RowView): Html {
  const rows = cells.toReversed().map(
    (row) =>
      html`<tr>
        ${row.map((cell) => html`<td>${cell}</td>`)}
      </tr>`,
  );
  return html`<div class="history">
    <p>${message ?? 'The operator has not seen it yet.'}</p>
    <table>
      <thead>
        <tr>
          ${columns.map((column) => html`<th>${column}</th>`)}
        </tr>
      </thead>
      <tbody>
        ${rows}
      </tbody>
    </table>
  </div>`;
}
