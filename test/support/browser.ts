import { execFileSync, spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { createInterface } from 'node:readline';
import { chromium } from 'playwright-core';
import { berthPath } from './process.ts';

const script = new URL('../../src/dashboard/browser/live.js', import.meta.url).href;

export function launchChromium() {
  const executablePath = execFileSync('sh', ['-c', 'command -v chromium'], { encoding: 'utf8' }).trim();
  return chromium.launch({ executablePath, args: ['--disable-quic'] });
}

/** A real `berth dashboard` process, once it has printed its address. */
export async function startDashboard(t, args, { env = {}, program = berthPath } = {}) {
  const child = spawn(process.execPath, [program, 'dashboard', ...args], { env: { ...process.env, ...env } });
  const exited = once(child, 'close');
  const stop = async () => (child.kill('SIGINT'), (await exited)[0]);
  t.teardown(stop);
  const stderr = child.stderr.toArray();
  for await (const url of createInterface({ input: child.stdout })) return { url, stop };
  throw new Error(`the dashboard exited: ${Buffer.concat(await stderr).toString()}`);
}

/** Opens a page and records its errors and requests. What Chromium runs of the dashboard's script counts as covered. */
export async function visit(t, browser, url, options) {
  const page = await browser.newPage(options);
  page.setDefaultTimeout(60_000);
  const seen = { errors: [], requests: [] };
  page.on('console', (message) => message.type() === 'error' && seen.errors.push(message.text()));
  page.on('pageerror', (error) => seen.errors.push(error.message));
  page.on('request', (request) => seen.requests.push(request.url()));
  await page.coverage.startJSCoverage();
  t.teardown(async () => {
    const ran = (await page.coverage.stopJSCoverage()).filter((entry) => entry.url.endsWith('/live.js'));
    const result = ran.map(({ scriptId, functions }) => ({ scriptId, url: script, functions }));
    const folder = process.env.NODE_V8_COVERAGE;
    if (folder) writeFileSync(`${folder}/coverage-${randomUUID()}.json`, JSON.stringify({ result }));
    await page.close();
  });
  await page.goto(url);
  return { page, ...seen };
}
