import { execFile } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { folderWith, writeFiles } from './files.ts';

/** The helper pod's program as a local process, with a folder in place of its mounts. */
export function localHelper(t, { secret = {}, files = {} } = {}) {
  const root = folderWith(t, { 'tmp/.keep': '', ...files });
  writeFiles(join(root, 'git'), secret);
  const run = (request, env = {}) =>
    new Promise((resolve) => {
      const fullRequest = {
        step: 'prepare',
        root,
        timeout: '2m',
        checkout: '/workspaces/app',
        devcontainerId: 'id',
        env: {},
        ...request,
      };
      const { PATH, NODE_COMPILE_CACHE, NODE_V8_COVERAGE } = process.env;
      const options = { env: { PATH, NODE_COMPILE_CACHE, NODE_V8_COVERAGE, TMPDIR: join(root, 'tmp'), ...env } };
      helper.child = execFile(
        process.execPath,
        ['--import=./test/support/quick-start.ts', 'src/helper/main.ts', JSON.stringify(fullRequest)],
        options,
        (error, stdout, log) => {
          const failure =
            error && existsSync(join(root, 'failure')) ? readFileSync(join(root, 'failure'), 'utf8') : undefined;
          resolve({ answer: stdout ? JSON.parse(stdout) : undefined, failure, log });
        },
      );
    });
  const helper = { root, checkout: join(root, 'workspaces/app'), run, child: undefined };
  return helper;
}
