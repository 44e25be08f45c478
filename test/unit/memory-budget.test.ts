import assert from 'node:assert/strict';
import test from 'ava';
import * as fc from 'fast-check';
import { MemoryBudget, sizeOf } from '../../src/kube/watches/memory-budget.ts';
import { forAll } from '../support/property.ts';

const MiB = 2 ** 20;

function opener(limits) {
  const budget = new MemoryBudget(limits);
  return (namespace, bytes = 0, until = new AbortController().signal) => {
    const account = budget.open(namespace, until);
    account.charge(bytes);
    return account;
  };
}
const evicted = (...accounts) => accounts.map(({ signal }) => signal.aborted);

test('the accounts that stay open never exceed the limit of their namespace, or of all', async (t) => {
  const charge = fc.record({ namespace: fc.nat(4), slot: fc.nat(3), bytes: fc.nat(60) });
  await forAll(t, [fc.array(charge, { size: 'medium' })], (charges) => {
    const open = opener({ perNamespace: 100, total: 250 });
    const held = new Map();
    for (const { namespace, slot, bytes } of charges) {
      const key = `${namespace}/${slot}`;
      if (!held.has(key)) held.set(key, { namespace, bytes: 0, account: open(String(namespace)) });
      held.get(key).bytes += bytes;
      held.get(key).account.charge(bytes);
      for (const [other, { account }] of held) if (account.signal.aborted) held.delete(other);
      const sum = (list) => list.reduce((total, it) => total + it.bytes, 0);
      assert.ok(sum([...held.values()]) <= 250);
      assert.ok(sum([...held.values()].filter((it) => it.namespace === namespace)) <= 100);
    }
  });
});

test('a large account makes room for a small one, and one of about the same size does not', (t) => {
  const open = opener({ perNamespace: 10 * MiB, total: 100 * MiB });
  const [large, small] = [open('a', 10 * MiB), open('a', MiB)];
  t.deepEqual(evicted(large, small), [true, false]);
  t.regex(large.signal.reason.message, /10 MiB of memory in one namespace/);
  t.deepEqual(evicted(open('b', 6 * MiB), open('b', 5 * MiB)), [false, true]);
});

test('namespaces that fill the total cannot keep a small one out', (t) => {
  const open = opener({ perNamespace: 10 * MiB, total: 20 * MiB });
  const accounts = [open('a', 9 * MiB), open('a', MiB), open('b', 10 * MiB), open('c', MiB), open('d', 10 * MiB)];
  t.deepEqual(evicted(...accounts), [true, false, false, false, true]);
  t.regex(accounts[0].signal.reason.message, /20 MiB of memory in all namespaces together/);
});

test('an account gives its bytes back when its holder ends', (t) => {
  const open = opener({ perNamespace: 10, total: 10 });
  const until = new AbortController();
  open('a', 10, until.signal);
  until.abort();
  t.deepEqual(evicted(open('a', 10), open('a', 0, until.signal)), [false, true]);
});

test('the size of an object counts its structure and wide characters, at any depth', (t) => {
  t.true(sizeOf(Array.from({ length: 1000 }, () => ({}))) > 56_000);
  t.true(sizeOf({ text: 'a'.repeat(MiB) }) < 1.01 * MiB);
  t.true(sizeOf({ text: `${'a'.repeat(MiB)}я` }) > 2 * MiB);
  t.true(sizeOf(JSON.parse('['.repeat(10_000) + ']'.repeat(10_000))) > 560_000);
});
