/**
 * Writes everything that is derived from the schemas.
 *   --check            write nothing that is committed, and fail if any of it is stale
 *   --client           only the Prisma clients, which are not committed
 *   --migration NAME   also a migration for what changed in prisma/models.prisma
 */
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { parseArgs } from 'node:util';
import { providers } from '../src/store/driver.ts';
import { generateClients, missingMigration, writeMigration } from './generate/prisma.ts';

const { values: flags } = parseArgs({
  options: { check: { type: 'boolean' }, client: { type: 'boolean' }, migration: { type: 'string' } },
});

// Prisma's schema engine is a WebAssembly module, which Node warns about.
process.removeAllListeners('warning');

function reportFailure(message: string): void {
  console.error(message);
  process.exitCode = 1;
}

generateClients();
if (!flags.client) {
  const { derivedFiles } = await import('./generate/files.ts');
  for await (const [path, content] of derivedFiles()) {
    if (existsSync(path) && readFileSync(path, 'utf8') === content) continue;
    if (flags.check) {
      reportFailure(`${path} is stale: run "npm run generate"`);
    } else {
      mkdirSync(dirname(path), { recursive: true });
      writeFileSync(path, content);
      console.log(`Wrote ${path}`);
    }
  }
  if (flags.migration) await writeMigration(flags.migration);
  for (const provider of providers) {
    if (await missingMigration(provider)) {
      reportFailure(`prisma/models.prisma has no ${provider} migration: run "npm run generate -- --migration NAME"`);
    }
  }
}
