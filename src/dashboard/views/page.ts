import { html } from 'hono/html';
import type { Board, Filter, Row, Section } from '../board.ts';
import { badge, notice, roughly, type Html } from './parts.ts';
import { watcherRow } from './watcher.ts';
import { workspaceRow } from './workspace.ts';

const wording = {
  workspaces: { title: 'Workspaces', things: 'workspaces', first: 'berth up', all: 'berth list' },
  watchers: {
    title: 'Watchers',
    things: 'Watchers',
    first: 'berth wait --resource job/NAME',
    all: 'kubectl get watchers',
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

/** The part that changes. */
export function content(board: Board): Html {
  const { problem } = board.health;
  const rows = [...board.workspaces.rows, ...board.watchers.rows];
  const historyProblem = problem ?? rows.find((row) => row.problem)?.problem;
  return html`<header>
      <h1><img src="icon.svg" alt="" />Berth</h1>
      <p class="quiet">${board.context} / <strong>${board.namespace ?? 'all namespaces'}</strong></p>
      <ul id="health">
        ${health(board)}
      </ul>
    </header>
    <main>
      ${historyProblem && notice('Only the latest history is shown.', historyProblem)}
      ${section('workspaces', board.workspaces, board, workspaceRow)}
      ${section('watchers', board.watchers, board, watcherRow)}
    </main>`;
}

function health({ health: { value, problem } }: Board): Html {
  if (!value) return html`<li>Operator ${badge(problem ? 'unreachable' : 'checking')}</li>`;
  return html`<li>Operator ${badge(value.status)}</li>
    <li>Kubernetes ${badge(value.kubernetes)}</li>
    <li>Database ${badge(value.store)}</li>
    <li>${value.leader ? 'Leader' : 'Standby'} up ${roughly(value.uptimeSeconds * 1000)}</li>`;
}

function section<T, Step>(
  id: keyof Filter,
  { isLoaded, problem, counts, rows, more }: Section<T, Step>,
  board: Board,
  view: (row: Row<T, Step>, board: Board) => Html,
): Html {
  const { title, things, first, all } = wording[id];
  const only = board.filter[id];
  const tab = (phase: string | undefined, count: number): Html => {
    const query = Object.entries({ ...board.filter, [id]: phase }).filter(
      (pair): pair is [string, string] => !!pair[1],
    );
    return html`<a
      class="${phase}"
      href="?${new URLSearchParams(query).toString()}"
      aria-current="${String(phase === only)}"
      >${phase ?? 'all'} <b>${count}</b></a
    >`;
  };
  const total = counts.reduce((sum, { count }) => sum + count, 0);
  const where = board.namespace ? `in the namespace ${board.namespace}` : 'in any namespace';
  const empty =
    total > 0
      ? html`No ${things} are ${only} now.`
      : html`There are no ${things} ${where}. Make one with <code>${first}</code>.`;
  return html`<section id="${id}">
    <div class="heading">
      <h2>${title}</h2>
      ${total > 0 && html`<nav aria-label="${title} by phase">${tab(undefined, total)}${counts.map(({ phase, count }) => tab(phase, count))}</nav>`}
    </div>
    ${problem && notice(isLoaded ? 'This may be out of date.' : `Cannot list ${things}.`, problem)}
    ${rows.length > 0 && html`<div class="rows">${rows.map((row) => view(row, board))}</div>`}
    ${rows.length === 0 && (isLoaded || !problem) && html`<p class="empty">${isLoaded ? empty : 'Loading…'}</p>`}
    ${more > 0 && html`<p class="more">And ${more} more. Choose a phase, or see them all with <code>${all}</code>.</p>`}
  </section>`;
}
