/** Generates the Prisma clients and migrations from `prisma/models.prisma`, without Prisma's downloaded engines. */
import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import type { DiffTarget } from '@prisma/schema-engine-wasm';

import { providers, type Provider } from '../../src/store/driver.ts';

const clients = 'src/store/generated';
const models = readFileSync('prisma/models.prisma', 'utf8');

/** The models as the last migration left them. */
const snapshotPath = 'prisma/migrations/snapshot.prisma';

function schemaOf(provider: Provider, text: string): string {
  return `datasource db {\n  provider = "${provider}"\n}\n${text}`;
}

export function generateClients(): void {
  const stamp = `// prisma ${JSON.parse(readFileSync('node_modules/prisma/package.json', 'utf8')).version}\n`;
  for (const provider of providers) {
    const generator = `generator client {\n  provider = "prisma-client"\n  output = "./${provider}"\n  importFileExtension = "ts"\n  compilerBuild = "small"\n}\n`;
    const schema = stamp + generator + schemaOf(provider, models);
    const [path, done] = [`${clients}/${provider}.prisma`, `${clients}/${provider}/made-from.prisma`];
    if (existsSync(done) && readFileSync(done, 'utf8') === schema) continue;
    console.log(`Generating the Prisma client for ${provider}`);
    mkdirSync(clients, { recursive: true });
    writeFileSync(path, schema);
    const env = { ...process.env, PRISMA_SCHEMA_ENGINE_BINARY: process.execPath, CHECKPOINT_DISABLE: '1' };
    const prisma = ['node_modules/prisma/build/index.js', 'generate', '--schema', path];
    execFileSync(process.execPath, prisma, { env, stdio: 'pipe' });
    writeFileSync(done, schema);
  }
}

/** The SQL that takes the last migration's tables to the current models, or undefined if they agree. */
export async function missingMigration(provider: Provider): Promise<string | undefined> {
  const { SchemaEngine } = await import('@prisma/schema-engine-wasm');
  const target = (text: string): DiffTarget => ({
    tag: 'schemaDatamodel',
    files: [{ path: 'schema.prisma', content: schemaOf(provider, text) }],
  });
  const engine = await SchemaEngine.new({ datamodels: undefined }, () => {}, offlineAdapter(provider));
  const { exitCode, stdout } = await engine.diff({
    from: target(existsSync(snapshotPath) ? readFileSync(snapshotPath, 'utf8') : ''),
    to: target(models),
    script: true,
    exitCode: true,
    filters: { externalTables: [], externalEnums: [] },
  });
  return exitCode === 0 ? undefined : `${stdout!.trimEnd()}\n`;
}

export async function writeMigration(name: string): Promise<void> {
  const folderName = `${new Date().toISOString().replaceAll(/\D/g, '').slice(0, 14)}_${name}`;
  for (const provider of providers) {
    const sql = await missingMigration(provider);
    if (sql === undefined) continue;
    const folder = `prisma/migrations/${provider}/${folderName}`;
    mkdirSync(folder, { recursive: true });
    writeFileSync(`${folder}/migration.sql`, sql);
    console.log(`Wrote ${folder}/migration.sql`);
  }
  writeFileSync(snapshotPath, models);
}

/** The engine wants a database to connect to, although comparing two schemas needs no answer from it. */
function offlineAdapter(provider: Provider): object {
  const ok = (value: unknown): object => ({ ok: true, value, map: (f: (it: unknown) => unknown) => ok(f(value)) });
  const names = { provider: provider === 'sqlite' ? provider : 'postgres', adapterName: 'offline' };
  const connection = {
    ...names,
    getConnectionInfo: () => ok({ supportsRelationJoins: false }),
    queryRaw: async () => ok({ columnNames: [], columnTypes: [], rows: [] }),
    executeRaw: async () => ok(0),
    executeScript: async () => ok(undefined),
    dispose: async () => ok(undefined),
  };
  return { ...names, connect: async () => ok(connection), connectToShadowDb: async () => ok(connection) };
}
