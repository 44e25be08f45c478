import test from 'ava';
import { lifecycle } from '../../src/api/lifecycle.ts';
import { eventForTransition } from '../../src/telemetry/event-rules.ts';

test('of all transitions, only failing, degrading and replacing a pod are news', (t) => {
  const news = Object.entries(lifecycle).flatMap(([from, next]) =>
    next.map((to) => ({ from, to, reason: eventForTransition({ from, to, reason: 'Any', message: '' })?.reason })),
  );
  const edges = (wanted) => news.filter(({ reason }) => reason === wanted);
  t.deepEqual(
    edges('Failed'),
    news.filter(({ to }) => to === 'failed'),
  );
  t.deepEqual(
    edges('Degraded'),
    news.filter(({ to }) => to === 'degraded'),
  );
  t.is(
    edges('Restarted')
      .map(({ from }) => from)
      .join(' '),
    'starting running degraded paused',
  );
});

test('a restart that somebody asked for is no warning', (t) => {
  const restart = (reason) => eventForTransition({ from: 'running', to: 'starting', reason, message: 'Why.' });
  t.deepEqual(restart('SpecChanged'), { type: 'Normal', reason: 'Restarted', message: 'SpecChanged: Why.' });
  t.is(restart('PodLost').type, 'Warning');
});
