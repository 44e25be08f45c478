// Writes what test/support/quick-start.ts loads: the largest packages as bundles, and the source without its types.
import { hash } from 'node:crypto';
import { existsSync, globSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { stripTypeScriptTypes } from 'node:module';
import { build } from 'esbuild';
import { forNode } from './bundling.ts';

const folder = 'node_modules/.cache/prebuilt';
const read = (path: string): string => readFileSync(path, 'utf8');

function bundle(name: string, exported: string): Promise<unknown> {
  const stdin = { contents: `export ${exported} from '${name}';`, resolveDir: '.' };
  return build({ ...forNode, stdin, outfile: `${folder}/${name}.mjs`, external: ['undici', 'ws'] });
}

/** The values that the project imports from a package, as an export clause. */
function importedFrom(name: string): string {
  const statement = new RegExp(`^import \\{([^}]*)\\} from '${name}'`, 'gm');
  const specifiers = globSync('{src,test}/**/*.ts').flatMap((path) =>
    [...read(path).matchAll(statement)].flatMap(([, list]) => list!.split(',')),
  );
  const names = specifiers.flatMap((specifier) => /^(?!type )\w+/.exec(specifier.trim())?.[0] ?? []);
  return `{ ${[...new Set(names)].join()} }`;
}

// All of the Kubernetes client is 16 MB, and Berth uses a twentieth of it.
await Promise.all([bundle('@kubernetes/client-node', importedFrom('@kubernetes/client-node')), bundle('zod', '*')]);

mkdirSync(`${folder}/stripped`, { recursive: true });
for (const text of globSync('src/**/*.ts').map(read)) {
  const path = `${folder}/stripped/${hash('sha1', text)}`;
  if (!existsSync(path)) writeFileSync(path, stripTypeScriptTypes(text));
}
