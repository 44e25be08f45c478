/**
 * Serves the page. The browser gets rendered HTML and never a credential, and no route changes or forwards anything.
 * Everything is below a secret path, which keeps out other users of this machine and other sites.
 */
import { readFileSync } from 'node:fs';
import { Hono, type Context } from 'hono';
import { secureHeaders } from 'hono/secure-headers';
import { streamSSE } from 'hono/streaming';
import { readAsset } from '../assets.ts';
import { boardOf, type Board, type Sources } from './board.ts';
import { content, page } from './views/page.ts';

const redrawMs = 1000;
const self = ["'self'"];
const none = ["'none'"];

const headers = secureHeaders({
  strictTransportSecurity: false,
  contentSecurityPolicy: {
    defaultSrc: none,
    scriptSrc: self,
    styleSrc: self,
    imgSrc: self,
    connectSrc: self,
    baseUri: none,
    formAction: none,
    frameAncestors: none,
  },
});

export function dashboardApp(sources: Sources, secret: string): Hono {
  const board = (c: Context): Board => {
    const { workspaces, watchers } = c.req.query();
    return boardOf(sources, { filter: { workspaces, watchers }, open: c.req.queries('open') ?? [], now: new Date() });
  };
  const app = new Hono()
    .use(headers, (c, next) => (c.header('cache-control', 'no-store'), next()))
    .get(`/${secret}/`, (c) => c.html(page(board(c))))
    .get(`/${secret}/updates`, (c) =>
      streamSSE(c, async (stream) => {
        for (; !stream.aborted; await stream.sleep(redrawMs)) await stream.writeSSE({ data: content(board(c)) });
      }),
    )
    .notFound((c) => c.text('Open the address that "berth dashboard" printed.', 404));

  const own = (name: string): string => readAsset(`src/dashboard/browser/${name}`);
  const files = [
    ['style.css', 'text/css', own('style.css')],
    ['icon.svg', 'image/svg+xml', own('icon.svg')],
    ['live.js', 'text/javascript', own('live.js')],
    ['idiomorph.js', 'text/javascript', readFileSync(new URL(import.meta.resolve('idiomorph')), 'utf8')],
  ] as const;
  for (const [name, type, text] of files)
    app.get(`/${secret}/${name}`, (c) => c.body(text, 200, { 'content-type': type }));
  return app;
}
