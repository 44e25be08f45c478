import { readFileSync } from 'node:fs';

/**
 * Files start longest first, so that none runs on alone at the end. An end-to-end file takes about as long as its
 * serial tests in a row, and the other files are short.
 */
function expectedLength(path) {
  if (!path.includes('/test/e2e/')) return 0;
  return readFileSync(path, 'utf8').split('test.serial(').length;
}

export default {
  files: ['test/**/*.test.ts'],
  extensions: ['ts'],
  require: ['./test/support/quick-start.ts'],
  workerThreads: false,
  sortTestFiles: (a, b) => expectedLength(b) - expectedLength(a),
  timeout: '3m',
};
