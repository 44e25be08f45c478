import test from 'ava';
import * as fc from 'fast-check';
import { customResourceDefinition, resources } from '../../src/api/crd.ts';
import { milliseconds } from '../../src/api/duration.ts';
import { parseQuantity } from '../../src/api/quantity.ts';
import { messageOf } from '../../src/errors.ts';
import { matchesSelector, selectorText } from '../../src/kube/selector.ts';
import { clip, fingerprint, sameJson } from '../../src/text.ts';
import { forAll } from '../support/property.ts';

test('durations are Go-style, with days', (t) => {
  const cases = { '500ms': 500, '90s': 90_000, '1h30m': 5_400_000, '1.5d': 129_600_000, '1m1ms': 60_001 };
  for (const [text, ms] of Object.entries(cases)) t.is(milliseconds(text), ms);
  for (const text of ['', '10', 's', '-1s', '1 s', '1e3s', '1s\n', '1w']) t.is(milliseconds(text), Number.NaN, text);
});

test('quantities are parsed as Kubernetes parses them', (t) => {
  const cases = { '1.5Gi': 1.5 * 2 ** 30, '10G': 1e10, '500m': 0.5, '1e3': 1000, '2Ki': 2048, '1E': 1e18, 7: 7 };
  for (const [text, amount] of Object.entries(cases)) t.is(parseQuantity(text), amount);
});

test('clipped text is short, well-formed and free of NUL', async (t) => {
  const units = fc.array(fc.constantFrom('a', '\0', '😀', '\ud800')).map((all) => all.join(''));
  await forAll(t, [units, fc.integer({ min: 1, max: 12 })], (text, length) => {
    const clipped = clip(text, length);
    return clipped.length <= length && clipped.isWellFormed() && !clipped.includes('\0');
  });
});

test('a fingerprint ignores the order of keys and unset fields, and never changes', (t) => {
  t.is(fingerprint({ b: [{ d: 1, c: 2 }], a: 1, unset: undefined }), fingerprint({ a: 1, b: [{ c: 2, d: 1 }] }));
  // Running pods and stored rows carry fingerprints.
  t.is(fingerprint({ a: 1 }), '015abd7f5cc57a2dd94b');
});

test('sameJson is true exactly when the fingerprints are equal', async (t) => {
  const key = fc.constantFrom('a', 'b', 'constructor', '0');
  const { value } = fc.letrec((tie) => ({
    value: fc.oneof(
      { maxDepth: 2 },
      fc.constantFrom(null, 0, '', false),
      fc.array(tie('value'), { maxLength: 2 }),
      fc.dictionary(key, fc.option(tie('value'), { nil: undefined }), { maxKeys: 2 }),
    ),
  }));
  const agrees = (a, b) => sameJson(a, b) === (fingerprint(a) === fingerprint(b));
  await forAll(t, [value, value], (a, b) => agrees(a, b) && sameJson(a, JSON.parse(JSON.stringify(a))), 5000);
});

test('an error message is put on one line', (t) => {
  t.is(messageOf(new AggregateError([new Error('first\n  line'), new Error('second')])), 'first line');
});

test('a selector means the same to the cache as to the API server', (t) => {
  const selector = {
    matchLabels: { a: '1' },
    matchExpressions: [
      { key: 'b', operator: 'NotIn', values: ['1', '2'] },
      { key: 'c', operator: 'Exists' },
      { key: 'constructor', operator: 'DoesNotExist' },
    ],
  };
  t.is(selectorText(selector), 'a in (1),b notin (1,2),c,!constructor');
  t.true(matchesSelector(selector, { a: '1', c: '' }));
  for (const labels of [{ a: '2', c: '' }, { a: '1', b: '2', c: '' }, { a: '1' }, undefined])
    t.false(matchesSelector(selector, labels));
});

test('every field of every CRD has a description, and each CRD fits in an annotation', (t) => {
  function visit(schema, path) {
    for (const [name, field] of Object.entries(schema.properties ?? {})) {
      if (path.includes('.') || name !== 'metadata') t.truthy(field.description, `${path}.${name}`);
      visit(field.items ?? field, `${path}.${name}`);
    }
  }
  for (const resource of resources) {
    const crd = customResourceDefinition(resource);
    visit(JSON.parse(JSON.stringify(crd)).spec.versions[0].schema.openAPIV3Schema, resource.kind);
    t.true(JSON.stringify(crd).length < 256 * 1024);
  }
});
