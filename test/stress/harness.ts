/** What the long runs share: flags, seeded random choices, and a stand-in for a test's context. */
import { hash } from 'node:crypto';
import { parseArgs } from 'node:util';

/** The flags of this program. Each takes a value of the same type as its default. */
export function flags(defaults) {
  const options = Object.fromEntries(Object.keys(defaults).map((name) => [name, { type: 'string' }]));
  const given = Object.entries(parseArgs({ options }).values).map(([name, text]) => {
    if (typeof defaults[name] !== 'number') return [name, text];
    if (!(Number(text) >= 0)) throw new Error(`--${name} takes a number`);
    return [name, Number(text)];
  });
  return { ...defaults, ...Object.fromEntries(given) };
}

export function chance(seed) {
  let draws = 0;
  const random = () => hash('sha256', `${seed}/${draws++}`, 'buffer').readUInt32BE() / 2 ** 32;
  return {
    between: (low, high) => low + Math.floor(random() * (high - low + 1)),
    oneOf: (items) => items[Math.floor(random() * items.length)],
    oneIn: (count) => random() * count < 1,
  };
}

/** Runs work that uses the helpers of the tests, and then its teardowns. */
export async function scoped(work) {
  await using stack = new AsyncDisposableStack();
  const t = { passed: false, log: console.error, teardown: (undo) => stack.defer(undo) };
  const result = await work(t);
  t.passed = true;
  return result;
}
