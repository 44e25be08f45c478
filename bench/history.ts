/**
 * How long a page of a long history takes, from the request to the last byte, over HTTP on this machine.
 * The review of the caller's rights is left out, because it is the API server's time.
 *
 *   scripts/postgres.sh node bench/history.ts [ROWS]
 */
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pino } from 'pino';
import { historyRoutes } from '../src/server/history-routes.ts';
import { listen } from '../src/server/listen.ts';
import { Database } from '../src/store/database.ts';
import { History } from '../src/store/history.ts';
import { requestsFor } from './history/requests.ts';
import { seed } from './history/seed.ts';

export interface PageFigures {
  limit: number;
  requests: number;
  /** Of the requests whose page was full. */
  medianMs: number;
  slowestMs: number;
  slowest: string;
}

interface Timing {
  ms: number;
  items?: number;
}

/** Each request counts with the median of this many tries. */
const tries = 3;

/** Fills the empty database at this URL, and measures it with the default page size and the largest. */
export async function measureHistory(databaseUrl: string, rows = 1_000_000): Promise<PageFigures[]> {
  const database = await Database.open(databaseUrl, pino({ level: 'silent' }));
  await seed(database.driver, rows);
  const app = historyRoutes(new History(database), async () => {});
  const { server, url } = await listen(app, { host: '127.0.0.1', port: 0 });
  try {
    return [await measure(url, rows, 100), await measure(url, rows, 1000)];
  } finally {
    server.close();
    await database.disconnect();
  }
}

async function measure(url: string, rows: number, limit: number): Promise<PageFigures> {
  const timed: (Timing & { request: string })[] = [];
  for (const request of requestsFor(rows).map((it) => it.replace('LIMIT', String(limit)))) {
    const times: Timing[] = [];
    while (times.length < tries) times.push(await time(`${url}/api/v1/namespaces/${request}`));
    timed.push({ request, ...times.sort((a, b) => a.ms - b.ms)[tries >> 1]! });
  }
  timed.sort((a, b) => b.ms - a.ms);
  const full = timed.filter(({ items }) => items === limit);
  const [slowest, median] = [timed[0]!, full[full.length >> 1]!];
  return { limit, requests: timed.length, medianMs: median.ms, slowestMs: slowest.ms, slowest: slowest.request };
}

async function time(url: string): Promise<Timing> {
  const began = performance.now();
  const response = await fetch(url);
  const body = await response.text();
  const ms = Math.round((performance.now() - began) * 10) / 10;
  if (!response.ok) throw new Error(`${url} answered ${response.status}: ${body}`);
  return { ms, items: (JSON.parse(body) as { items?: unknown[] }).items?.length };
}

if (import.meta.main) {
  const folder = mkdtempSync(join(tmpdir(), 'berth-bench-'));
  const urls = { SQLite: `file:${folder}/berth.db`, PostgreSQL: process.env.BERTH_TEST_POSTGRES_URL };
  try {
    for (const [name, url] of Object.entries(urls))
      if (url) console.log(name, await measureHistory(url, Number(process.argv[2]) || undefined));
  } finally {
    rmSync(folder, { recursive: true });
  }
}
