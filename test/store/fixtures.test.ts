/** Every version's databases must still open. After changing the version, add its own with `npm run fixtures`. */
import { copyFileSync, readdirSync, readFileSync } from 'node:fs';
import test from 'ava';
import { version } from '../../src/version.ts';
import { createDatabase, providers } from '../support/databases.ts';
import { readEverything } from '../support/fixtures.ts';
import { checkHistory } from '../support/invariants.ts';
import { run } from '../support/process.ts';

const root = 'test/store/fixtures';
const loaders = {
  sqlite: async (folder, { path }) => copyFileSync(`${folder}/sqlite.db`, path),
  postgresql: (folder, { directUrl }) => run('psql', ['--no-psqlrc', `--file=${folder}/postgresql.sql`, directUrl]),
};

for (const writer of new Set([...readdirSync(root), version])) {
  for (const provider of providers) {
    test(`${provider}: a database that ${writer} wrote is opened with all its history`, async (t) => {
      const expected = JSON.parse(readFileSync(`${root}/${writer}/${provider}.json`, 'utf8'));
      const database = await createDatabase(provider);
      t.teardown(() => database.drop());
      await loaders[provider](`${root}/${writer}`, database);
      t.like(await readEverything(database), expected);
      await checkHistory(database);
    });
  }
}
