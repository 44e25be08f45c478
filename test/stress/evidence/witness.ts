/** Records what the cluster shows and what a target receives, without ever asking the operator or its database. */
import { setTimeout as sleep } from 'node:timers/promises';
import { pino } from 'pino';
import { devContainers } from '../../../src/api/devcontainer.ts';
import { watchers } from '../../../src/api/watcher.ts';
import { Informer } from '../../../src/kube/informer.ts';
import { volumes } from '../../../src/kube/objects.ts';
import { condition, holds } from '../../support/invariants.ts';
import { serve } from '../../support/target.ts';
import { client } from '../../support/world.ts';

export class Witness {
  /** By UID: the transitions shown, the pods created, and the restarts requested. */
  workspaces = new Map();
  /** Each distinct state in which a status showed a run. */
  shownRuns = new Map();
  /** By UID: the `finishedAt` of each run that waited for the database in the last status seen. */
  unrecordedAtEnd = new Map();
  /** By URL: when each request came, and whether it was told "done". */
  probes = new Map();
  /** By name: the UIDs seen, and whether one was deleted. */
  volumes = new Map();

  static async start(t, { namespace }, kubelet) {
    const witness = new Witness();
    const watching = new AbortController();
    t.teardown(() => watching.abort());
    const follow = (kind, note) => {
      const informer = new Informer(client, kind, { namespaces: [namespace], log: pino({ enabled: false }) });
      informer.onChange((object) => note(object, !informer.get(object.metadata)), watching.signal);
      informer.start(watching.signal);
      return informer.synced;
    };
    await Promise.all([
      follow(devContainers, (object) => witness.#noteWorkspace(object)),
      follow(watchers, (object) => witness.#noteRun(object)),
      follow(volumes, (object, isGone) => witness.#noteVolume(object, isGone)),
    ]);
    kubelet.pods.onChange(({ metadata: { namespace: its, uid, ownerReferences } }) => {
      if (its === namespace) witness.#workspace(ownerReferences[0].uid).pods.add(uid);
    }, watching.signal);
    witness.target = await serve(t, (_count, request) => witness.#answer(request));
    return witness;
  }

  /** A URL that answers 503 until its `doneAt`th request, each time after `delayMs`. */
  url(name, { doneAt = Number.POSITIVE_INFINITY, delayMs = 0 } = {}) {
    return `${this.target.url}${name}?doneAt=${doneAt}&delayMs=${delayMs}`;
  }

  async #answer(request) {
    const url = new URL(request.url, this.target.url);
    const probes = entryOf(this.probes, url.href, []);
    const isDone = probes.length + 1 >= Number(url.searchParams.get('doneAt'));
    probes.push({ at: Date.now(), isDone });
    if ((await this.onProbe?.()) === 'drop') return void request.socket.destroy();
    await sleep(Number(url.searchParams.get('delayMs')));
    return isDone ? 200 : 503;
  }

  #workspace(uid) {
    return entryOf(this.workspaces, uid, { shown: new Map(), pods: new Set(), restarts: new Set() });
  }

  #noteWorkspace({ metadata, status }) {
    const { shown, restarts } = this.#workspace(metadata.uid);
    for (const transition of status.transitions ?? []) shown.set(`${transition.id}/${transition.seq}`, transition);
    for (const restart of [metadata.annotations?.['berth.dev/restart'], status.observedRestart])
      if (restart) restarts.add(restart);
  }

  #noteRun(watcher) {
    const { run, phase, reason, finishedAt, deadline, unrecordedRuns = [] } = watcher.status;
    if (!run) return;
    const verdict = holds(watcher, 'Finished') ? `${phase}:${reason}` : undefined;
    const isRecorded = !condition(watcher, 'Recorded');
    const shown = { uid: watcher.metadata.uid, run, verdict, finishedAt, deadline, isRecorded };
    this.shownRuns.set(JSON.stringify(shown), shown);
    const unrecorded = isRecorded ? [] : [...unrecordedRuns, watcher.status].map((it) => it.finishedAt);
    this.unrecordedAtEnd.set(shown.uid, unrecorded);
  }

  #noteVolume({ metadata: { name, uid, deletionTimestamp } }, isGone) {
    const volume = entryOf(this.volumes, name, { uids: new Set(), wasDeleted: false });
    volume.uids.add(uid);
    volume.wasDeleted ||= isGone || deletionTimestamp !== undefined;
  }
}

function entryOf(map, key, empty) {
  return map.get(key) ?? map.set(key, empty).get(key);
}
