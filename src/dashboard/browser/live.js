// Keeps the page current. Only what differs is changed, so focus, selected text and open rows stay as they are.
import { Idiomorph } from './idiomorph.js';

const board = /** @type {HTMLElement} */ (document.getElementById('board'));
const lost = /** @type {HTMLElement} */ (document.getElementById('lost'));
const callbacks = { beforeAttributeUpdated: (/** @type {string} */ name) => name !== 'open' };

/** The server sends the history of open rows only, so the subscription names them. */
function subscribe() {
  const query = new URLSearchParams(location.search);
  for (const { id } of board.querySelectorAll('details[open]')) query.append('open', id);
  const source = new EventSource(`updates?${query.toString()}`);
  source.addEventListener('message', ({ data }) => {
    lost.hidden = true;
    void Idiomorph.morph(board, data, { morphStyle: 'innerHTML', callbacks });
  });
  source.addEventListener('error', () => (lost.hidden = false));
  return source;
}

let updates = subscribe();

function resubscribe() {
  updates.close();
  updates = subscribe();
}

board.addEventListener('toggle', resubscribe, { capture: true });
