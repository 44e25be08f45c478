import test from 'ava';
import { Metrics } from '../../../../src/telemetry/metrics.ts';
import { render } from '../../../support/chart.ts';
import { folderWith } from '../../../support/files.ts';
import { run } from '../../../support/process.ts';

const objects = await render({ monitoring: { enabled: true } });
const specOf = (kind) => objects.find((it) => it.kind === kind).spec;
const rules = specOf('PrometheusRule');

/** Half an hour of samples in promtool's notation: START+STEPxCOUNT. */
const healthy = {
  berth_leader: '1+0x30',
  berth_leader_terms_total: '1+0x30',
  berth_store_connected: '1+0x30',
  berth_kubernetes_connected: '1+0x30',
  berth_queue_depth: '3+0x30',
  'berth_watcher_lateness_seconds_bucket le="1"': '0+100x30',
  'berth_watcher_lateness_seconds_bucket le="5"': '0+100x30',
  'berth_watcher_lateness_seconds_bucket le="+Inf"': '0+100x30',
};

const troubles = {
  BerthHasNoLeader: { berth_leader: '1 0+0x29' },
  BerthStoreUnavailable: { berth_store_connected: '1 0+0x29' },
  BerthKubernetesUnavailable: { berth_kubernetes_connected: '1 0+0x29' },
  BerthLeaderFlaps: { berth_leader_terms_total: '1+1x30' },
  BerthQueueBacksUp: { berth_queue_depth: '500+0x30' },
  BerthAttemptsAreLate: { 'berth_watcher_lateness_seconds_bucket le="1"': '0+50x30' },
};

function expecting(alerts, samples) {
  return {
    input_series: Object.entries(samples).map(([key, values]) => {
      const [name, label = ''] = key.split(' ');
      return { series: `${name}{job="berth", namespace="berth-system", ${label}}`, values };
    }),
    interval: '1m',
    promql_expr_test: [
      {
        expr: 'count by (alertname) (ALERTS{alertstate="firing"})',
        eval_time: '30m',
        exp_samples: alerts.map((name) => ({ labels: `{alertname="${name}"}`, value: 1 })),
      },
    ],
  };
}

test('each alert fires for its own failure, and none for a healthy operator', async (t) => {
  t.deepEqual(
    rules.groups[0].rules.map(({ alert }) => alert),
    Object.keys(troubles),
  );
  const cases = Object.entries(troubles).map(([alert, samples]) => expecting([alert], { ...healthy, ...samples }));
  const cwd = folderWith(t, { rules, cases: { rule_files: ['rules'], tests: [expecting([], healthy), ...cases] } });
  const { code, stdout, stderr } = await run('promtool', ['test', 'rules', 'cases'], { cwd });
  t.is(code, 0, stdout + stderr);
});

test('the alerts read metrics that the operator has, from a port that the Service has', (t) => {
  const { registry } = new Metrics();
  for (const [name] of JSON.stringify(rules).matchAll(/berth_\w+/g)) {
    t.truthy(registry.getSingleMetric(name.replace(/_bucket$/, '')), name);
  }
  t.is(specOf('ServiceMonitor').endpoints[0].port, specOf('Service').ports[0].name);
});
