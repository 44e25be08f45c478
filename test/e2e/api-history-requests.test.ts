/** The responder runs in this process, with a real API server, so that a request's lifetime can be short. */
import { randomBytes } from 'node:crypto';
import test from 'ava';
import { pino } from 'pino';
import { historyRequests, maxResponseLength } from '../../src/api/history-request.ts';
import { HistoryClient } from '../../src/cli/history/client.ts';
import { createRecipient } from '../../src/server/encryption.ts';
import { HistoryResponder, responseTo } from '../../src/server/history-requests.ts';
import { until } from '../support/wait.ts';
import { client, world } from '../support/world.ts';

/** Serves a list of incompressible items, paged as the history routes are. */
function listOf(count, itemBytes) {
  const items = Array.from({ length: count }, () => randomBytes(itemBytes).toString('base64'));
  const request = (path) => {
    const { cursor = 0, limit = 100 } = Object.fromEntries(new URL(path, 'http://app').searchParams);
    const end = Number(cursor) + Number(limit);
    return Response.json({ items: items.slice(Number(cursor), end), next: end < count ? String(end) : null });
  };
  return { items, request };
}

function respond(t, namespaces, app, lifetimeMs?) {
  const stopped = new AbortController();
  t.teardown(() => stopped.abort());
  new HistoryResponder({ client, app, namespaces, log: pino({ enabled: false }), lifetimeMs }).start(stopped.signal);
}

test('a list that does not fit in one object arrives whole, and the client leaves no request behind', async (t) => {
  const w = await world(t, { start: false });
  const app = listOf(300, 2000);
  respond(t, [w.namespace], app);
  t.deepEqual(await new HistoryClient(client).list(w.namespace, 'watchers'), app.items);
  t.deepEqual(await w.list(historyRequests), []);
});

test('an item that does not fit in one object is an error that says so', async (t) => {
  const { publicKey, decrypt } = await createRecipient();
  const request = { metadata: { namespace: 'team' }, spec: { path: 'watchers', publicKey } };
  t.like(await decrypt(await responseTo(request, listOf(1, maxResponseLength))), { status: 413 });
});

test('requests that their authors left are deleted, also one whose key is unusable', async (t) => {
  const w = await world(t, { start: false });
  const keys = { good: (await createRecipient()).publicKey, unusable: 'A'.repeat(43) };
  for (const [name, publicKey] of Object.entries(keys))
    await w.create(historyRequests, name, { spec: { path: 'health', publicKey } });
  respond(t, [w.namespace], listOf(1, 1), 300);
  for (const name of Object.keys(keys)) t.falsy(await w.gone(historyRequests, name));
});

test("a namespace whose requests hang does not delay another's", async (t) => {
  const [busy, calm] = await Promise.all([world(t, { start: false }), world(t, { start: false })]);
  const { publicKey } = await createRecipient();
  for (let n = 0; n < 70; n++) await busy.create(historyRequests, `r${n}`, { spec: { path: 'watchers', publicKey } });
  let hanging = 0;
  const request = (path) => (path.includes(busy.namespace) ? new Promise(() => hanging++) : Response.json('served'));
  respond(t, [busy.namespace, calm.namespace], { request });
  await until(() => hanging > 0);
  t.is(await new HistoryClient(client).get(calm.namespace, 'watchers'), 'served');
  t.is(hanging, 4);
});

test("a namespace's responses are paced by their size", async (t) => {
  const w = await world(t, { start: false });
  const times = [];
  // 64 KiB that cannot be compressed occupy one of the four slots for at least a second.
  const request = () => (times.push(performance.now()), Response.json(randomBytes(64 * 1024).toString('base64')));
  respond(t, [w.namespace], { request });
  await Promise.all(Array.from({ length: 5 }, () => new HistoryClient(client).get(w.namespace, 'watchers')));
  t.true(times[4] - times[0] >= 1000);
});

test('without an operator, the client says what to check and removes its request', async (t) => {
  const w = await world(t, { start: false });
  await t.throwsAsync(new HistoryClient(client, 200).get(w.namespace, 'health'), {
    message: new RegExp(`did not respond within 0.2s: .* serves the namespace ${w.namespace}`),
  });
  t.deepEqual(await w.list(historyRequests), []);
});
