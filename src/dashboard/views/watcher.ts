import { html } from 'hono/html';
import { isVerdict, type Watcher, type WatcherSpec, type WatcherStatus } from '../../api/watcher.ts';
import type { AttemptItem, Board, Row } from '../board.ts';
import { ago, badge, roughDuration, rowOf, type Html } from './parts.ts';
import { checkOf } from '../../checks/kinds.ts';

export function watcherRow(row: Row<Watcher, AttemptItem>, board: Board): Html {
  const { spec, status } = row.object;
  const last = row.items.findLast(({ outcome }) => outcome);
  return rowOf(row, board, {
    subtitle: targetOf(spec),
    chart: html`<span class="strip" role="img" aria-label="${row.items.map(outcomeOf).join(', ')}"
        >${row.items.map(cell)}</span
      >
      <span class="caption">
        <span>${last ? html`${last.summary} ${values(last)}` : status.message}</span
        ><span>${progressOf(status, board.now)}</span>
      </span>`,
    columns: ['Attempt', 'When', 'Outcome', 'Summary', 'Observed'],
    cells: row.items.map((it) => [
      it.number,
      it.finishedAt && ago(it.finishedAt, board.now),
      badge(outcomeOf(it)),
      it.summary,
      values(it),
    ]),
  });
}

function targetOf(spec: WatcherSpec): string {
  return checkOf(spec)?.describe() ?? 'a kind of check that this version does not know';
}

function outcomeOf({ outcome }: AttemptItem): string {
  return outcome ?? 'underway';
}

function cell(attempt: AttemptItem): Html {
  const lines = [`${attempt.number}: ${attempt.summary ?? 'in progress'}`, ...pairsOf(attempt)];
  return html`<i class="${outcomeOf(attempt)}" title="${lines.join('\n')}"></i>`;
}

function values(attempt: AttemptItem): Html[] {
  return pairsOf(attempt).map((pair) => html`<code>${pair}</code> `);
}

function pairsOf({ observed }: AttemptItem): string[] {
  return Object.entries(observed ?? {}).map(([name, value]) => `${name}: ${JSON.stringify(value)}`);
}

function progressOf({ phase, run = 1, attempts = 0, deadline }: WatcherStatus, now: Date): string {
  const left = deadline && !isVerdict(phase) && `${roughDuration(Date.parse(deadline) - now.getTime())} left`;
  return [run > 1 && `run ${run}`, `${attempts} ${attempts === 1 ? 'attempt' : 'attempts'}`, left]
    .filter(Boolean)
    .join(' · ');
}
