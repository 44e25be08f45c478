import { execFileSync } from 'node:child_process';

/** Makes npm install from the cache that the test run has filled. The cache is keyed by the registry's address. */
export const offlineNpm = {
  npm_config_cache: process.env.BERTH_TEST_NPM_CACHE,
  npm_config_offline: 'true',
  npm_config_registry: execFileSync('npm', ['config', 'get', 'registry'], { encoding: 'utf8', stdio: 'pipe' }).trim(),
  npm_config_audit: 'false',
  npm_config_update_notifier: 'false',
};
