import { html } from 'hono/html';
import type { Board, Filter, Row, Section } from '../board.ts';
import { badge, notice, roughDuration, type Html } from './parts.ts';
import { watcherRow } from './watcher.ts';
import { workspaceRow } from './workspace.ts';

const wording = {
  workspaces: { title: 'Workspaces', plural: 'workspaces', createCommand: 'berth up', listCommand: 'berth list' },
  watchers: {
    title: 'Watchers',
    plural: 'Watchers',
    createCommand: 'berth wait --resource job/NAME',
    listCommand: 'kubectl get watchers',
  },
};

export function page(board: Board): Html {
  return html`<!doctype html>
    <html lang="en">
      <head>
        <meta charset="utf-8" />
        <meta name="viewport" content="width=device-width, initial-scale=1" />
        <title>Berth · ${board.namespace ?? 'all namespaces'}</title>
        <link rel="icon" href="icon.svg" />
        <link rel="stylesheet" href="style.css" />
        <script type="module" src="live.js"></script>
      </head>
      <body>
        <div id="lost" hidden>
          ${notice('This page is no longer live.', 'Run "berth dashboard" again, and open the address that it prints.')}
        </div>
        <div id="board">${content(board)}</div>
      </body>
    </html>`;
}

/** The part of the page that is updated live. */
export function content(board: Board): Html {
  const { error } = board.health;
  const rows = [...board.workspaces.rows, ...board.watchers.rows];
  const historyError = error ?? rows.find((row) => row.error)?.error;
  return html`<header>
      <h1><img src="icon.svg" alt="" />Berth</h1>
      <p class="quiet">${board.context} / <strong>${board.namespace ?? 'all namespaces'}</strong></p>
      <ul id="health">
        ${health(board)}
      </ul>
    </header>
    <main>
      ${historyError && notice('Only the latest history is shown.', historyError)}
      ${section('workspaces', board.workspaces, board, workspaceRow)}
      ${section('watchers', board.watchers, board, watcherRow)}
    </main>`;
}

function health({ health: { value, error } }: Board): Html {
  if (!value) return html`<li>Operator ${badge(error ? 'unreachable' : 'checking')}</li>`;
  return html`<li>Operator ${badge(value.status)}</li>
    <li>Kubernetes ${badge(value.kubernetes)}</li>
    <li>Database ${badge(value.store)}</li>
    <li>${value.leader ? 'Leader' : 'Standby'} up ${roughDuration(value.uptimeSeconds * 1000)}</li>`;
}

function section<T, Item>(
  id: keyof Filter,
  { isLoaded, error, counts, rows, more }: Section<T, Item>,
  board: Board,
  view: (row: Row<T, Item>, board: Board) => Html,
): Html {
  const { title, plural, createCommand, listCommand } = wording[id];
  const onlyPhase = board.filter[id];
  const tab = (phase: string | undefined, count: number): Html => {
    const query = Object.entries({ ...board.filter, [id]: phase }).filter(
      (pair): pair is [string, string] => !!pair[1],
    );
    return html`<a
      class="${phase}"
      href="?${new URLSearchParams(query).toString()}"
      aria-current="${String(phase === onlyPhase)}"
      >${phase ?? 'all'} <b>${count}</b></a
    >`;
  };
  const total = counts.reduce((sum, { count }) => sum + count, 0);
  const where = board.namespace ? `in the namespace ${board.namespace}` : 'in any namespace';
  const empty =
    total > 0
      ? html`No ${plural} are ${onlyPhase} now.`
      : html`There are no ${plural} ${where}. Create one with <code>${createCommand}</code>.`;
  return html`<section id="${id}">
    <div class="heading">
      <h2>${title}</h2>
      ${total > 0 && html`<nav aria-label="${title} by phase">${tab(undefined, total)}${counts.map(({ phase, count }) => tab(phase, count))}</nav>`}
    </div>
    ${error && notice(isLoaded ? 'This may be out of date.' : `Cannot list ${plural}.`, error)}
    ${rows.length > 0 && html`<div class="rows">${rows.map((row) => view(row, board))}</div>`}
    ${rows.length === 0 && (isLoaded || !error) && html`<p class="empty">${isLoaded ? empty : 'Loading…'}</p>`}
    ${more > 0 && html`<p class="more">And ${more} more. Choose a phase, or see them all with <code>${listCommand}</code>.</p>`}
  </section>`;
}
