/**
 * Sends an HTTP request for a tenant: only to an address that the guard allows, and without any credentials of the
 * operator.
 */
import http from 'node:http';
import https from 'node:https';
import { isIP } from 'node:net';
import { checkServerIdentity } from 'node:tls';
import { Unreachable, type Guard } from './guard.ts';

export interface TenantRequest {
  url: URL;
  method?: string;
  headers?: http.OutgoingHttpHeaders;
  body?: string;
  /** PEM certificates to trust instead of the system's certificate authorities. */
  ca?: string;
  maxBytes: number;
  signal: AbortSignal;
}

export interface TenantResponse {
  status: number;
  headers: http.IncomingHttpHeaders;
  text: string;
}

// The global agents may use the operator's proxy variables, so these requests have their own. Idle connections close
// after three seconds, because many servers close them after five, which would fail a request in flight.
const options = { keepAlive: true, timeout: 3000, maxFreeSockets: 1000 };
const agents = { http: new http.Agent(options), https: new https.Agent(options) };
const decoder = new TextDecoder();

/** Resolves only when the whole response has arrived. Does not follow redirects. */
export async function guardedRequest(
  namespace: string,
  guard: Pick<Guard, 'resolve'>,
  request: TenantRequest,
): Promise<TenantResponse> {
  const { url, method, headers, body, ca, maxBytes, signal } = request;
  const isSecure = url.protocol === 'https:';
  const name = url.hostname.replace(/^\[(.*)\]$/, '$1');
  const target = await guard.resolve(namespace, { host: name, port: Number(url.port) || (isSecure ? 443 : 80) });
  signal.throwIfAborted();
  const sent = (isSecure ? https : http).request({
    ...target,
    method,
    path: url.pathname + url.search,
    headers: {
      host: url.host,
      'user-agent': 'berth',
      ...(body && { 'content-length': Buffer.byteLength(body) }),
      ...headers,
    },
    agent: isSecure ? agents.https : agents.http,
    ca,
    servername: isIP(name) ? '' : name,
    checkServerIdentity: (_address, certificate) => checkServerIdentity(name, certificate),
    signal,
  });
  const { promise, resolve, reject } = Promise.withResolvers<TenantResponse>();
  sent.on('error', reject).on('response', (response) => resolve(readResponse(response, maxBytes)));
  sent.on('upgrade', (response, socket) => {
    socket.destroy();
    reject(new Error(`HTTP ${response.statusCode}, which switches to another protocol`));
  });
  sent.end(body);
  return promise.catch(rethrowUnreachable);
}

/** Uses event listeners, which take much less CPU than iterating over the stream. */
function readResponse(response: http.IncomingMessage, maxBytes: number): Promise<TenantResponse> {
  const { promise, resolve, reject } = Promise.withResolvers<TenantResponse>();
  const { statusCode: status = 0, headers } = response;
  const refuse = (why: string): void => reject(new Error(`HTTP ${status}, but the response ${why}`));
  const chunks: Buffer[] = [];
  let size = 0;
  response.on('data', (chunk: Buffer) => {
    if ((size += chunk.length) <= maxBytes) return void chunks.push(chunk);
    refuse(`is larger than ${maxBytes / 1024} KiB`);
    response.destroy();
  });
  response.on('error', () => refuse('was cut off'));
  response.on('end', () => resolve({ status, headers, text: decoder.decode(Buffer.concat(chunks)) }));
  return promise;
}

/** Rethrows a failure to connect as `Unreachable`, so that callers wait for the target. Other errors are unchanged. */
export function rethrowUnreachable(error: NodeJS.ErrnoException): never {
  const isConnectFailure = /^E(CONNREFUSED|HOSTUNREACH|NETUNREACH|HOSTDOWN|TIMEDOUT)$/.test(error.code ?? '');
  throw isConnectFailure ? new Unreachable(`unreachable: ${error.message}`) : error;
}
