/** Compares the verdicts that statuses showed with those in the database. */

/** A verdict is identified by when it was reached, because a run from an outage can be recorded under another number. */
export function* ofVerdicts({ runs }, witness, gates) {
  const byNumber = new Map(runs.map((row) => [`${row.uid}/${row.run}`, row]));
  const recorded = new Set(runs.map((row) => `${row.uid} ${row.phase}:${row.reason} ${timeOf(row.finishedAt)}`));
  const existing = new Set(gates.map(({ metadata }) => metadata.uid));
  for (const { uid, run, verdict, finishedAt, deadline, isRecorded } of witness.shownRuns.values()) {
    const row = byNumber.get(`${uid}/${run}`);
    const stored = `${row?.phase}:${row?.reason}`;
    if (isRecorded && timeOf(deadline) !== timeOf(row?.deadline)) yield `deadline changed: ${uid}/${run}`;
    if (!verdict) continue;
    if (verdict.startsWith('succeeded') && verdict !== stored) yield `false success: ${uid}/${run} is ${stored}`;
    else if (isRecorded && verdict !== stored)
      yield `verdict changed: ${uid}/${run} showed ${verdict}, and is ${stored}`;
    // The one loss that Berth allows: the Watcher was deleted while its status still held the verdict for the database.
    const wasDeletedInOutage = !existing.has(uid) && witness.unrecordedAtEnd.get(uid).includes(finishedAt);
    if (!recorded.has(`${uid} ${verdict} ${timeOf(finishedAt)}`) && !wasDeletedInOutage)
      yield `verdict lost: ${uid}/${run} showed ${verdict} (${finishedAt}), which the history lacks`;
  }
}

export function timeOf(value) {
  return new Date(value).getTime();
}
