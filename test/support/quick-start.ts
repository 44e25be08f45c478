/**
 * Makes a process that loads Berth from its source start sooner. Every test file does, and so does every `berth` when
 * coverage is measured. `scripts/lib/prebuild.ts` has bundled the largest packages and stripped the source's types.
 */
import { hash } from 'node:crypto';
import { existsSync, readFileSync } from 'node:fs';
import { registerHooks } from 'node:module';

const root = new URL('../../', import.meta.url).href;
const folder = `${root}node_modules/.cache/prebuilt/`;
const bundled = ['@kubernetes/client-node', 'zod'];

registerHooks({
  resolve: (name, context, next) =>
    bundled.includes(name) ? { url: `${folder}${name}.mjs`, shortCircuit: true } : next(name, context),
  load(url, context, next) {
    if (!url.startsWith(`${root}src/`)) return next(url, context);
    const stripped = new URL(`stripped/${hash('sha1', readFileSync(new URL(url)))}`, folder);
    if (!existsSync(stripped)) return next(url, context);
    return { format: 'module', source: readFileSync(stripped, 'utf8'), shortCircuit: true };
  },
});
