/** Bundles the executable into `dist`. Node does not strip types under node_modules, and a bundle starts sooner. */
import { writeFileSync } from 'node:fs';
import { build } from 'esbuild';
import manifest from '../package.json' with { type: 'json' };
import { generateClients } from './generate/prisma.ts';
import { forNode } from './lib/bundling.ts';
import { licencesOf } from './package/licences.ts';

generateClients();
const { metafile } = await build({
  ...forNode,
  entryPoints: { main: 'src/cli/berth.ts', sandbox: 'src/controllers/watcher/expressions/sandbox.ts' },
  outdir: 'dist',
  splitting: true,
  // Bundled packages are devDependencies, so an install downloads next to nothing. ssh2 does without its native parts.
  external: [...Object.keys(manifest.dependencies), 'cpu-features', '*.node'],
  metafile: true,
});
writeFileSync('dist/THIRD-PARTY-LICENCES', licencesOf(metafile));
await build({ entryPoints: ['scripts/package/launcher.ts'], outfile: manifest.bin.berth, target: 'node14' });
