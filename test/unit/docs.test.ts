/** Holds the manual to the source. `npm test -- lint` checks its links. */
import { existsSync, globSync, readFileSync } from 'node:fs';
import test from 'ava';
import { lifecycle, phases } from '../../src/api/lifecycle.ts';
import { pods } from '../../src/kube/objects.ts';
import { nameTaken } from '../../src/workspace/refusals.ts';

const read = (path) => readFileSync(path, 'utf8');
const captures = (text, pattern) => [...text.matchAll(pattern)].map(([, first]) => first);
const source = globSync('src/**/*.{ts,sh}', { exclude: ['**/generated'] })
  .map(read)
  .join('\n');

test('the state diagram has exactly the legal transitions', (t) => {
  const legal = Object.entries(lifecycle).flatMap(([from, targets]) => targets.map((to) => `${from} --> ${to}`));
  const drawn = captures(read('docs/concepts.md'), /^ +(\w+ --> \w+)$/gm);
  t.deepEqual(drawn, legal);
});

test('the concepts page explains every phase', (t) => {
  t.deepEqual(captures(read('docs/concepts.md'), /^\| `([a-z]+)` /gm), [...phases]);
});

for (const page of ['docs/concepts.md', 'docs/failures.md', 'docs/troubleshooting.md']) {
  test(`every reason and condition that ${page} names is in the source`, (t) => {
    const own = read(page).replace(/^### Reasons from Kubernetes$.*?^#/ms, '');
    const reasons = captures(own, /`([A-Z]+[a-z][A-Za-z]*)`/g);
    t.true(reasons.length > 5);
    const composed = `'${nameTaken(pods, 'any').reason}'`;
    // TypeScript quotes a reason. The scripts in a pod assign it, or pass it to `fail`.
    const unknown = reasons.filter((reason) => !new RegExp(`['=]${reason}\\b|fail ${reason} `).test(source + composed));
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

for (const page of ['CONTRIBUTING.md', 'docs/development.md']) {
  test(`every path that ${page} names exists`, (t) => {
    const paths = captures(read(page), /`((?:src|test|scripts|deploy|prisma|docs)\/[^` ]+)/g);
    t.true(paths.length > 10);
    const missing = paths.filter((path) => !existsSync(path));
    t.deepEqual(missing, []);
  });
}

test("every function, variable and step in the contributor's tour is in the source", (t) => {
  const [tour, recipes] = read('CONTRIBUTING.md').split('## Recipes');
  const names = [...captures(tour, /`([a-z]\w+)`/g), ...captures(recipes, /(?:in|to)\s`([a-z]\w+)`/g)];
  t.true(names.length > 20);
  const unknown = names.filter((name) => !new RegExp(`\\b${name}\\b`).test(source));
  t.deepEqual(unknown, []);
});

test("the README's transcript has only commands that the tutorial's test runs", (t) => {
  const tutorial = read('docs/tutorial.md').split('\n');
  const commands = captures(read('README.md'), /^\$ (.*)$/gm);
  t.true(commands.length > 0);
  const untested = commands.filter((command) => !tutorial.includes(command));
  t.deepEqual(untested, []);
});
