/** SQLite has no connection to cut, so this wraps its library. It logs each commit, and injects a fault after one. */
import { writeSync } from 'node:fs';
import Sqlite from 'better-sqlite3';

const { fault, at } = JSON.parse(process.env.PRELOAD);
// oxlint-disable-next-line typescript/unbound-method
const { prepare } = Sqlite.prototype;
// The first commit registers the leader's epoch, and is not counted.
let commits = -1;

Sqlite.prototype.prepare = function (sql) {
  const statement = prepare.call(this, sql);
  if (sql !== 'COMMIT') return statement;
  const commit = statement.run.bind(statement);
  statement.run = () => {
    const result = commit();
    if (++commits > 0) writeSync(1, '{"msg":"committed"}\n');
    if (commits !== at) return result;
    if (fault === 'crash') process.kill(process.pid, 'SIGKILL');
    throw new Sqlite.SqliteError('disk I/O error', 'SQLITE_IOERR');
  };
  return statement;
};
