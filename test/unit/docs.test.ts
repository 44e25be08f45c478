/** Holds the manual to the source. `npm test -- lint` checks its links. */
import { globSync, readFileSync } from 'node:fs';
import test from 'ava';
import { lifecycle, phases } from '../../src/api/lifecycle.ts';

const read = (path) => readFileSync(path, 'utf8');
const captures = (text, pattern) => [...text.matchAll(pattern)].map(([, first]) => first);
const source = globSync('src/**/*.{ts,sh}', { exclude: ['**/generated'] })
  .map(read)
  .join('\n');

test('the state diagram has exactly the legal transitions', (t) => {
  const legal = Object.entries(lifecycle).flatMap(([from, targets]) => targets.map((to) => `${from} --> ${to}`));
  const drawn = captures(read('docs/concepts.md'), /^ +(\w+ --> \w+)$/gm);
  t.deepEqual(drawn.toSorted(), legal.toSorted());
});

test('the concepts page explains every phase', (t) => {
  t.deepEqual(captures(read('docs/concepts.md'), /^\| `([a-z]+)` /gm), [...phases]);
});

for (const page of ['docs/concepts.md', 'docs/failures.md', 'docs/troubleshooting.md']) {
  test(`every reason and condition that ${page} names is in the source`, (t) => {
    const own = read(page).replace(/^### Reasons from Kubernetes$.*?^#/ms, '');
    const reasons = captures(own, /`([A-Z]+[a-z][A-Za-z]*)`/g);
    t.true(reasons.length > 5);
    // TypeScript quotes a reason, and the scripts in a pod pass it to `fail`.
    const unknown = reasons.filter((reason) => !new RegExp(`'${reason}'|fail ${reason} `).test(source));
    t.deepEqual(unknown, []);
  });
}

test('every message that the troubleshooting page quotes is in the source', (t) => {
  const tables = captures(read('docs/troubleshooting.md'), /^\| Message (.*?)\n\n/gms);
  const messages = captures(tables.join('\n'), /^\| `(.+?)`/gm);
  t.true(messages.length > 10);
  const unknown = messages.filter((message) => !source.includes(message));
  t.deepEqual(unknown, []);
});
