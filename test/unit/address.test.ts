import test from 'ava';
import * as fc from 'fast-check';
import { canonicalAddress, isPublic, isWithin, parseCidr } from '../../src/egress/address.ts';
import { parseHost } from '../../src/egress/service-name.ts';
import { forAll } from '../support/property.ts';

test('private, reserved and metadata addresses are not public, in any encoding', (t) => {
  for (const address of ['1.1.1.1', '172.32.0.1', '2606:4700::1111', '::ffff:1.1.1.1'])
    t.true(isPublic(address), address);
  const special = [
    '0.0.0.0',
    '127.0.0.1',
    '169.254.169.254',
    '168.63.129.16',
    '100.100.100.200',
    '224.0.0.1',
    '255.255.255.255',
  ];
  const internal = [
    '10.0.0.1',
    '172.16.0.1',
    '192.168.0.1',
    '198.18.0.1',
    '::',
    '::1',
    'fe80::1',
    'fd00:ec2::254',
    'fec0::1',
  ];
  const wrapped = ['::ffff:7f00:1', '::7f00:1', '64:ff9b::a00:1', '2002:a00:1::', '2001::1'];
  for (const address of [...special, ...internal, ...wrapped]) t.false(isPublic(address), address);
});

test('an IPv4-mapped IPv6 address is treated as its IPv4 address', async (t) => {
  const ranges = [parseCidr('128.0.0.0/1')];
  await forAll(t, [fc.ipV4()], (address) => {
    const mapped = `::ffff:${address}`;
    return (
      canonicalAddress(mapped) === address &&
      isPublic(mapped) === isPublic(address) &&
      isWithin(mapped, ranges) === isWithin(address, ranges)
    );
  });
});

test('a CIDR range contains exactly its addresses, and ambiguous notation is refused', (t) => {
  const ranges = ['10.1.0.0/16', 'fd00::/8', '127.0.0.1'].map((text) => parseCidr(text));
  for (const address of ['10.1.255.1', 'fd12::1', '127.0.0.1']) t.true(isWithin(address, ranges), address);
  for (const address of ['10.2.0.1', 'fe80::1', '127.0.0.2']) t.false(isWithin(address, ranges), address);
  for (const text of ['', '10/8', '010.0.0.0/8', '10.0.0.0/33', '10.0.0.0/8/8', '10.0.0.0/', 'host'])
    t.is(parseCidr(text), undefined, text);
});

test("a host name is interpreted by a pod's DNS search path", (t) => {
  const read = (host) => {
    const { services, external } = parseHost(host, 'own');
    return [
      ...services.map((it) => [it.hostname, it.name, it.namespace].filter(Boolean).join('.')),
      ...(external ? ['dns'] : []),
    ];
  };
  t.deepEqual(read('db'), ['db.own']);
  t.deepEqual(read('db.other'), ['db.other.own', 'db.other', 'dns']);
  t.deepEqual(read('db-0.db.other.svc.cluster.local'), ['db-0.db.other']);
  t.deepEqual(read('example.com.'), ['dns']);
  t.deepEqual(read('a.b.example.com'), ['dns']);
  t.deepEqual(read('a/../b.svc'), []);
});
