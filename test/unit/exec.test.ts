import { once } from 'node:events';
import { KubeConfig } from '@kubernetes/client-node';
import test from 'ava';
import { WebSocketServer } from 'ws';
import { exec, Unfinished } from '../../src/kube/exec.ts';

const target = { namespace: 'team', name: 'api', container: 'dev' };

/** A kubeconfig for a server that hands each exec's WebSocket to the test. */
async function serverWith(t, onExec) {
  const server = new WebSocketServer({ host: '127.0.0.1', port: 0 }).on('connection', onExec);
  t.teardown(() => server.close());
  await once(server, 'listening');
  const config = new KubeConfig();
  const cluster = { name: 'test', server: `http://127.0.0.1:${server.address().port}`, skipTLSVerify: true };
  config.loadFromClusterAndUser(cluster, { name: 'test' });
  return config;
}

test('a command without input fails when the API server loses the node', async (t) => {
  // The API server makes up a success for version 5 of the protocol, and just closes the connection for version 4.
  const config = await serverWith(t, (socket) => {
    if (socket.protocol === 'v5.channel.k8s.io') socket.send(Buffer.from('\x03{"status":"Success"}'));
    socket.close();
  });
  await t.throwsAsync(exec(config, target, ['true'], AbortSignal.timeout(60_000)), {
    message: 'the connection closed before the command ended',
  });
});

test('an aborted command is Unfinished only if it had started', async (t) => {
  const abort = new AbortController();
  const config = await serverWith(t, (socket) => socket.on('pong', () => abort.abort(new Error('too late'))).ping());
  await t.throwsAsync(exec(config, target, ['sleep', '9'], abort.signal), { instanceOf: Unfinished });
  await t.throwsAsync(exec(config, target, ['sleep', '9'], abort.signal), { message: 'too late' });
});
