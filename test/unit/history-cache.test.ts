import { setImmediate as settle } from 'node:timers/promises';
import test from 'ava';
import * as fc from 'fast-check';
import { HistoryCache } from '../../src/dashboard/history-cache.ts';
import { mergeHistory } from '../../src/store/merge-history.ts';
import { forAll } from '../support/property.ts';

const numberOf = ({ number }) => number;
const itemsOf = (numbers, source?) => numbers.map((number) => ({ number, source }));

test('a merged history is in order, has each number once, prefers the status, and ends where the status does', async (t) => {
  const numbers = fc.uniqueArray(fc.integer({ min: 1, max: 20 }));
  await forAll(t, [numbers, numbers], (recorded, shown) => {
    const merged = mergeHistory(itemsOf(recorded, 'history'), itemsOf(shown, 'status'), numberOf);
    const expected = Array.from({ length: Math.max(0, ...shown) }, (_, index) => index + 1)
      .filter((number) => recorded.includes(number) || shown.includes(number))
      .map((number) => ({ number, source: shown.includes(number) ? 'status' : 'history' }));
    return JSON.stringify(merged) === JSON.stringify(expected);
  });
});

test('the dashboard requests a history only when the statuses have left a hole in it', async (t) => {
  let requests = 0;
  const cache = new HistoryCache({ get: async () => (requests++, { items: itemsOf([2, 3, 4, 5]) }) });
  const query = { namespace: 'team', path: 'watchers/gate/attempts', uid: 'u', tail: 4 };
  const after = (number) => cache.tail(query, itemsOf([number]), numberOf).value.map(numberOf);
  t.deepEqual([after(1), after(2), after(5)], [[1], [1, 2], [2, 5]]);
  await settle();
  t.deepEqual([after(5), after(6), requests], [[2, 3, 4, 5], [3, 4, 5, 6], 1]);
});
