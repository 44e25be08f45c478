import { setImmediate } from 'node:timers/promises';
import { queryObjects } from 'node:v8';
import test from 'ava';
import { Evaluator } from '../../src/controllers/watcher/expressions/evaluator.ts';
import { probe } from '../../src/controllers/watcher/probing/probe.ts';
import { begin, wantedBy } from '../../src/controllers/watcher/run/run.ts';

test('a finished probe leaves nothing in memory', async (t) => {
  const { run } = begin(wantedBy({ metadata: {}, spec: { tcp: {} } }), undefined, undefined, new Date());
  const check = { ask: async () => ({ summary: '', byDefault: 'met', variables: {}, text: '' }) };
  const [evaluator, { signal }] = [new Evaluator(), new AbortController()];
  for (let count = 0; count < 200; count++) await probe(check, run, evaluator, signal);
  await setImmediate();
  t.true(queryObjects(AbortSignal) < 20);
});
