import { existsSync, mkdtempSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import test from 'ava';
import { devContainers } from '../../../../src/api/devcontainer.ts';
import { launchChromium, startDashboard, visit } from '../../../support/browser.ts';
import { berth } from '../../../support/process.ts';
import { Proxy } from '../../../support/proxy.ts';
import { serve } from '../../../support/target.ts';
import { kubeconfigOf } from '../../../support/users.ts';
import { until } from '../../../support/wait.ts';
import { client, world } from '../../../support/world.ts';

let browser;
test.before(async () => (browser = await launchChromium()));
test.after.always(() => browser.close());

/** The dashboard of somebody who may read these resources in the world's namespace. */
async function dashboard(t, w, { resources = ['*'], args = ['--print'], cluster, env } = {}) {
  const token = await w.token('viewer', [
    { apiGroups: ['berth.dev'], resources, verbs: ['get', 'list', 'watch'] },
    { apiGroups: ['berth.dev'], resources: ['historyrequests'], verbs: ['create', 'get', 'delete'] },
  ]);
  const kubeconfig = kubeconfigOf(w, { token }, cluster);
  return { token, ...(await startDashboard(t, ['--kubeconfig', kubeconfig, ...args], { env })) };
}

const rowOf = (page, name) => page.locator('.row', { has: page.locator('.name', { hasText: name }) });
const classesOf = (locator) => locator.evaluateAll((all) => all.map((it) => it.getAttribute('class')).join(' '));
const shows = (locator, classes) =>
  until(
    () => classesOf(locator),
    (found) => found === classes,
  );

test.serial("the page follows a workspace and a Watcher live, and shows users' text as text", async (t) => {
  const w = await world(t);
  const { url, token } = await dashboard(t, w);
  const { page, errors, requests } = await visit(t, browser, url);
  await page.getByText(`There are no workspaces in the namespace ${w.namespace}`).waitFor();
  await page
    .locator('#health', { hasText: /Operator ok\s+Kubernetes connected\s+Database connected\s+Leader/ })
    .waitFor();

  await w.running('api');
  const api = rowOf(page, 'api');
  await api.locator('summary').click();
  for (const state of ['paused', 'running', 'stopped']) await w.setState('api', state);
  // More than a status holds, so the start of it comes from the history.
  await shows(api.locator('rect'), 'discovered starting running paused running stopping stopped');
  await api.getByRole('cell', { name: 'Its processes are frozen.' }).waitFor();

  const markup = '<img src=x onerror="document.title=1">\n\ndata: &amp; "é"';
  const target = await serve(t, (count) => (count < 3 ? { note: markup } : undefined));
  const http = { url: `${target.url}?<b>` };
  await w.watcher('gate', {
    http,
    succeedWhen: 'has(body.done)',
    observe: { '<i>': 'body.note' },
    wait: { attemptTimeout: '5m' },
  });
  const gate = rowOf(page, 'gate');
  await shows(gate.locator('.strip > *'), 'notYet notYet underway');
  t.is(await gate.locator('.caption code').textContent(), `<i>: ${JSON.stringify(markup)}`);
  t.regex(await gate.locator('.who').textContent(), /\?<b>/);
  t.is(await gate.locator('img, b').count(), 0);

  await w.delete(devContainers, 'api');
  await api.waitFor({ state: 'detached' });
  t.deepEqual(errors, []);
  t.deepEqual(
    requests.filter((request) => !request.startsWith(url)),
    [],
  );
  t.false((await page.content()).includes(token));
});

test.serial('what needs attention comes first, a long list is cut, and can be filtered by phase', async (t) => {
  const w = await world(t);
  await Promise.all(Array.from({ length: 51 }, (_, n) => w.devContainer(`idle-${n}`, { state: 'stopped' })));
  await w.devContainer('wrong', { pod: { nodeSelector: { '<b>': 'x' } } });
  await w.watcher('port', { tcp: { host: '127.0.0.1', port: (await serve(t, () => 200)).port } });
  await w.watcher('job', {
    resource: { apiVersion: 'batch/v1', kind: 'Job', name: 'migrate' },
    wait: { maxAttempts: 1 },
  });
  await w.watcher('check', {
    exec: { devContainer: 'idle-1', command: ['test', '-f', 'done'] },
    wait: { interval: '1h' },
  });
  const { page } = await visit(t, browser, (await dashboard(t, w)).url, {
    colorScheme: 'dark',
    viewport: { width: 380, height: 700 },
  });
  await page.getByRole('link', { name: 'stopped 51' }).waitFor();
  await page.getByText('And 2 more.').waitFor();
  await shows(page.locator('#watchers .state .badge'), 'badge timedOut badge waiting badge succeeded');
  t.regex(
    (await page.locator('#watchers .who').allTextContents()).join(),
    /Job migrate.*idle-1: test -f done.*TCP 127/s,
  );
  await page.locator('.row:first-child .caption', { hasText: '"<b>"' }).waitFor();
  t.is(await page.evaluate('getComputedStyle(document.documentElement).backgroundColor'), 'rgb(13, 17, 23)');
  t.is(await page.evaluate('document.documentElement.scrollWidth'), 380);

  await page.getByRole('link', { name: 'failed 1' }).click();
  await shows(page.locator('#workspaces .state .badge'), 'badge failed');
  await w.delete(devContainers, 'wrong');
  await page.getByText('No workspaces are failed now.').waitFor();
});

test.serial('the page names each dependency that is unreachable, and recovers by itself', async (t) => {
  const w = await world(t, { provider: 'postgresql' });
  const server = new URL(client.config.getCurrentCluster().server);
  const proxy = await Proxy.to(server.hostname, Number(server.port));
  t.teardown(() => proxy.close());
  const cluster = { server: `https://127.0.0.1:${proxy.port}` };
  await w.running('api');
  for (const state of ['stopped', 'running']) await w.setState('api', state);
  await w.database.down();
  const { url, stop } = await dashboard(t, w, { resources: ['devcontainers'], cluster });
  const { page } = await visit(t, browser, url);
  const alert = (text) => page.getByRole('alert').filter({ hasText: text });
  await alert(/Cannot list Watchers.*viewer.* cannot list resource "watchers"/).waitFor();
  await alert(/Only the latest history is shown. the database/).waitFor();
  await page.locator('#health', { hasText: 'Database disconnected' }).waitFor();
  t.is(await classesOf(page.locator('rect')), 'running stopping stopped starting running');
  await w.database.up();
  await shows(page.locator('rect'), 'discovered starting running stopping stopped starting running');

  proxy.cut();
  await alert('This may be out of date.').waitFor();
  proxy.restore();
  await alert('This may be out of date.').waitFor({ state: 'detached' });

  await w.operator.stop();
  await page.locator('#health', { hasText: 'Operator unreachable' }).waitFor();
  await w.devContainer('new');
  await rowOf(page, 'new').locator('.badge.discovered').waitFor();
  t.is(await stop(), 0);
  await alert('This page is no longer live.').waitFor();
});

test.serial("the page's secret stays off the browser's command line, and nothing is served without it", async (t) => {
  const w = await world(t, { start: false });
  const bin = mkdtempSync(`${tmpdir()}/berth-desktop-`);
  t.teardown(() => rmSync(bin, { recursive: true }));
  writeFileSync(`${bin}/xdg-open`, `#!/bin/sh\nprintf %s "$1" >${bin}/part && mv ${bin}/part ${bin}/link`, {
    mode: 0o755,
  });
  const args = ['--all-namespaces'];
  const { url, stop } = await dashboard(t, w, { args, env: { PATH: `${bin}:${process.env.PATH}` } });
  await until(() => existsSync(`${bin}/link`));
  const link = new URL(readFileSync(`${bin}/link`, 'utf8'));
  const { origin, port, pathname } = new URL(url);
  t.false(link.href.includes(pathname));
  t.is(statSync(link).mode & 0o077, 0);
  const { page } = await visit(t, browser, link.href);
  await page.getByText('operator did not respond').waitFor();
  await page.getByText(/cannot list resource "devcontainers".*at the cluster scope/).waitFor();

  t.regex((await fetch(url)).headers.get('content-security-policy'), /^default-src 'none'; script-src 'self'; /);
  for (const path of ['/', '/updates', `/${'0'.repeat(32)}/`, `${pathname}api/v1`])
    t.is((await fetch(origin + path)).status, 404);
  t.is((await fetch(url, { method: 'POST' })).status, 404);
  t.regex((await berth(['dashboard', '--port', port])).stderr, /^error: cannot serve HTTP .* with --port\n$/);
  t.regex((await berth(['dashboard', '--port', '70000'])).stderr, /Write a port/);
  await stop();
  t.false(existsSync(link));
});
