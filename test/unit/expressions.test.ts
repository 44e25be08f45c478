import test from 'ava';
import * as fc from 'fast-check';
import { expressionProblem } from '../../src/controllers/watcher/expressions/compile.ts';
import { evaluate } from '../../src/controllers/watcher/expressions/evaluate.ts';
import { redactor } from '../../src/redact.ts';
import { forAll } from '../support/property.ts';

const text =
  '{"done": 1, "total": 2, "ratio": 0.25, "list": [7, 8], "id": 9007199254740993, "name": "a", "none": null}';
const over = (spec, secrets = []) =>
  evaluate({ kind: 'http', ...spec, variables: { status: 200n, headers: {}, text }, secrets });

test('arithmetic on JSON numbers works as people expect', (t) => {
  const truths = [
    'body.done + 1 == body.total',
    '3 - body.done == 2',
    'body.done / body.total == 0.5',
    'body.done / 2 == 0.5',
    'body.ratio * 100 == 25',
    'body.total % 2 == 0 && body.total % body.done == 0',
    'size(body.list) == body.total',
    'body.list[body.total - 1] == 8',
    'body.total in [1, 2] && 7 in body.list',
    'body.id == 9007199254740993 && body.id != 9007199254740992',
    'body.?absent.orValue(0) + body.done == 1',
    'status / 100 == 2',
  ];
  for (const succeedWhen of truths) {
    t.is(expressionProblem({ http: {}, succeedWhen }), undefined);
    t.deepEqual(over({ succeedWhen }).succeedWhen, { is: 'true' }, succeedWhen);
  }
});

test('what is absent is missing, and what has the wrong type is an error', (t) => {
  for (const succeedWhen of ['body.a.b', 'body.list[2] > 0', 'body.none.a', 'headers["a"] == ""', 'body.?a.value()']) {
    t.is(over({ succeedWhen }).succeedWhen.is, 'missing', succeedWhen);
  }
  for (const succeedWhen of ['body.name > 1', 'body.name', 'body.name.matches("(")'])
    t.is(over({ succeedWhen }).succeedWhen.is, 'error');
});

test('a missing field is named with its path', (t) => {
  t.is(over({ failWhen: 'body.done > 1 || body.results.errors > 1' }).failWhen.why, 'body.results is missing');
  t.is(over({ failWhen: 'body.list[2] > 0' }).failWhen.why, 'body.list[2] is missing');
});

test('an expression that cannot work is refused before it runs', (t) => {
  const cases = [
    [{ succeedWhen: 'status' }, /must be true or false, but is of type int/],
    [{ succeedWhen: 'status == "200"' }, /no such overload.* at line 1, column 1/],
    [{ succeedWhen: `${'('.repeat(100)}true${')'.repeat(100)}` }, /maxDepth/],
    [{ observe: { a: 'bytes(text)' } }, /^observe.a: bytes are not available/],
    [{ observe: { a: '[1].map(x, {"k": b"a"})' } }, /bytes are not available/],
    [{ observe: { ['a'.repeat(64)]: '1' } }, /longer than 63/],
    [{ http: undefined, resource: { selector: {} }, failWhen: 'has(object.status)' }, /use objects/],
    [{ http: undefined, tcp: {}, succeedWhen: 'status == 200' }, /tcp offers none/],
  ];
  for (const [spec, message] of cases) t.regex(expressionProblem({ http: {}, ...spec }) ?? '', message);
});

test('observed values are plain, small JSON, and those that cannot be evaluated are left out', (t) => {
  const long = '[1, 2, 3, 4, 5, 6, 7, 8].map(a, [1, 2, 3, 4, 5, 6, 7, 8].map(b, 1000 * b))';
  const { observed } = over({
    observe: { code: 'status', id: 'body.id', maybe: 'body.?absent', absent: 'body.absent', long },
  });
  t.deepEqual(
    { ...observed, long: observed.long.length },
    { code: 200, id: '9007199254740993', maybe: null, long: 256 },
  );
});

test('when a secret was sent, no error quotes the answer', (t) => {
  t.notRegex(over({ succeedWhen: 'text.matches("(" + text)' }, ['hunter2']).succeedWhen.why, /total/);
});

test('a secret is redacted however the target encodes it', async (t) => {
  const escaped = (secret) =>
    secret.replaceAll(/./gs, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`);
  const spellings = [
    String,
    escaped,
    encodeURIComponent,
    (it) => JSON.stringify(it).slice(1, -1),
    (it) => Buffer.from(it).toString('base64url'),
  ];
  const secrets = fc.string({
    unit: fc.constantFrom('a', 'Z', '9', '/', '\\', '"', '+', '.', '(', 'é', '😀'),
    minLength: 6,
  });
  await forAll(
    t,
    [secrets, fc.constantFrom(...spellings)],
    (secret, spell) => redactor([`Bearer ${secret}`])(`< ${spell(secret)} >`) === '< [redacted] >',
  );
  t.is(redactor([`Basic ${btoa('me:hunter2')}`])('wrong password hunter2'), 'wrong password [redacted]');
});
