import test from 'ava';
import { lifecycle } from '../../src/api/lifecycle.ts';
import { eventForTransition } from '../../src/telemetry/event-rules.ts';

test('only failing, degrading and replacing a pod create an Event', (t) => {
  const events = Object.entries(lifecycle).flatMap(([from, next]) =>
    next.map((to) => ({ from, to, reason: eventForTransition({ from, to, reason: 'Any', message: '' })?.reason })),
  );
  const edges = (wanted) => events.filter(({ reason }) => reason === wanted);
  t.deepEqual(
    edges('Failed'),
    events.filter(({ to }) => to === 'failed'),
  );
  t.deepEqual(
    edges('Degraded'),
    events.filter(({ to }) => to === 'degraded'),
  );
  t.is(
    edges('Restarted')
      .map(({ from }) => from)
      .join(' '),
    'starting running degraded paused',
  );
});

test('a restart that the user requested is a Normal Event, and any other is a Warning', (t) => {
  const restart = (reason) => eventForTransition({ from: 'running', to: 'starting', reason, message: 'Why.' });
  t.deepEqual(restart('SpecChanged'), { type: 'Normal', reason: 'Restarted', message: 'SpecChanged: Why.' });
  t.is(restart('PodLost').type, 'Warning');
});
