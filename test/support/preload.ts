import assert from 'node:assert/strict';
import { globSync, readFileSync } from 'node:fs';

/** The environment that loads a file of `preload/` into an operator, ahead of its own code, and gives it `settings`. */
export function preload(name, settings = {}) {
  const url = new URL(`preload/${name}.ts`, import.meta.url);
  return { NODE_OPTIONS: `--import=${url.href}`, PRELOAD: JSON.stringify(settings) };
}

/** The environment that runs a variant of the operator, with each [text, replacement] applied to its source. */
export function rewritten(...edits) {
  const sources = globSync('src/**/*.ts').map((path) => readFileSync(path, 'utf8'));
  for (const [text] of edits) {
    assert.ok(
      sources.some((source) => source.includes(text)),
      `the text to rewrite is no longer in src: ${text}`,
    );
  }
  // Its lines are not those of `src`, so they must not count as covered.
  return { ...preload('rewrite', edits), BERTH_TEST_PROGRAM: 'src/cli/berth.ts', NODE_V8_COVERAGE: '' };
}
