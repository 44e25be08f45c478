/** The history routes. They read only the database, so a standby serves them too. */
import type { OpenAPIHono } from '@hono/zod-openapi';
import type * as z from 'zod';
import type { DevContainerRecord, History, ObjectRef, Slice } from '../store/history.ts';
import type { Page } from '../store/paging.ts';
import type { Attempt, Run } from '../store/run-rows.ts';
import type { Authorize } from './access.ts';
import { httpError } from './errors.ts';
import { createRouter, errorResponses, jsonResponse, requiring } from './operation.ts';
import {
  attemptsQuery,
  listQuery,
  namespaceParams,
  objectParams,
  objectQuery,
  runsQuery,
  timelineQuery,
} from './parameters.ts';
import { attempt, devContainerRecord, lists, run, type List } from './responses.ts';

export function historyRoutes(history: History, authorize: Authorize): OpenAPIHono {
  const app = createRouter();
  addDevContainerRoutes(app, history, authorize);
  addWatcherRoutes(app, history, authorize);
  return app;
}

function addDevContainerRoutes(app: OpenAPIHono, history: History, authorize: Authorize): void {
  const find = async (ref: ObjectRef): Promise<DevContainerRecord> =>
    (await history.devContainer(ref)) ?? notFound('DevContainer', ref);

  app.openapi(
    {
      ...requiring(authorize, 'list', '/devcontainers'),
      operationId: 'listDevContainers',
      summary: 'Every DevContainer in the history, including deleted ones',
      request: { params: namespaceParams, query: listQuery },
      responses: { 200: jsonResponse('One page.', lists.devContainerRecord), ...errorResponses },
    },
    async (c) => {
      const page = await history.devContainers(c.req.valid('param').namespace, sliceOf(c.req.valid('query')));
      return c.json(
        listOf(page, (it) => it),
        200,
      );
    },
  );
  app.openapi(
    {
      ...requiring(authorize, 'get', '/devcontainers/{name}'),
      operationId: 'getDevContainer',
      summary: "One DevContainer's last recorded state",
      request: { params: objectParams, query: objectQuery },
      responses: { 200: jsonResponse('The record.', devContainerRecord), ...errorResponses },
    },
    async (c) => c.json(await find({ ...c.req.valid('param'), ...c.req.valid('query') }), 200),
  );
  app.openapi(
    {
      ...requiring(authorize, 'get', '/devcontainers/{name}/transitions'),
      operationId: 'listTransitions',
      summary: "A DevContainer's changes of phase",
      request: { params: objectParams, query: timelineQuery },
      responses: { 200: jsonResponse('One page.', lists.transition), ...errorResponses },
    },
    async (c) => {
      const query = c.req.valid('query');
      const { uid } = await find({ ...c.req.valid('param'), uid: query.uid });
      const page = await history.transitions(uid, sliceOf(query));
      return c.json(
        listOf(page, (it) => ({ ...it, seq: it.seq!, from: it.from ?? null })),
        200,
      );
    },
  );
}

function addWatcherRoutes(app: OpenAPIHono, history: History, authorize: Authorize): void {
  const findUid = async (ref: ObjectRef): Promise<string> =>
    (await history.watcherUid(ref)) ?? notFound('Watcher', ref);

  app.openapi(
    {
      ...requiring(authorize, 'list', '/watchers'),
      operationId: 'listRuns',
      summary: 'The runs of all Watchers, including deleted ones',
      request: { params: namespaceParams, query: runsQuery },
      responses: { 200: jsonResponse('One page.', lists.run), ...errorResponses },
    },
    async (c) => {
      const { limit, cursor, ...filter } = c.req.valid('query');
      const page = await history.runs({ ...filter, ...c.req.valid('param') }, sliceOf({ limit, cursor }));
      return c.json(listOf(page, runItem), 200);
    },
  );
  app.openapi(
    {
      ...requiring(authorize, 'get', '/watchers/{name}'),
      operationId: 'listWatcherRuns',
      summary: "One Watcher's runs",
      request: { params: objectParams, query: runsQuery },
      responses: { 200: jsonResponse('One page.', lists.run), ...errorResponses },
    },
    async (c) => {
      const [ref, { limit, cursor, ...filter }] = [c.req.valid('param'), c.req.valid('query')];
      const uid = await findUid({ ...ref, uid: filter.uid });
      const page = await history.runs({ ...filter, namespace: ref.namespace, uid }, sliceOf({ limit, cursor }));
      return c.json(listOf(page, runItem), 200);
    },
  );
  app.openapi(
    {
      ...requiring(authorize, 'get', '/watchers/{name}/attempts'),
      operationId: 'listAttempts',
      summary: "One Watcher's attempts",
      request: { params: objectParams, query: attemptsQuery },
      responses: { 200: jsonResponse('One page.', lists.attempt), ...errorResponses },
    },
    async (c) => {
      const query = c.req.valid('query');
      const uid = await findUid({ ...c.req.valid('param'), uid: query.uid });
      return c.json(listOf(await history.attempts(uid, query.run, sliceOf(query)), attemptItem), 200);
    },
  );
}

function notFound(kind: string, { namespace, name, uid }: ObjectRef): never {
  const which = uid ? `${name} with the UID ${uid}` : name;
  throw httpError(404, `the history has no ${kind} ${which} in the namespace ${namespace}`);
}

function sliceOf({ limit, cursor, tail }: z.infer<typeof timelineQuery>): Slice {
  if (tail && cursor) throw httpError(400, 'give either tail or cursor');
  return { limit: tail ?? limit, after: cursor, tail };
}

function listOf<T, Item>({ items, next }: Page<T>, itemOf: (item: T) => Item): List<Item> {
  return { items: items.map(itemOf), next: next?.join('.') ?? null };
}

function runItem({ specHash: _specHash, ...it }: Run): z.infer<typeof run> {
  return { ...it, decidedBy: it.decidedBy ?? null, finishedAt: it.finishedAt ?? null };
}

function attemptItem({ uid: _uid, streak: _streak, ...it }: Attempt): z.infer<typeof attempt> {
  const { outcome = null, finishedAt = null, summary = null, observed = null } = it;
  return { ...it, outcome, finishedAt, summary, observed };
}
