/** HTTP on a tenant's behalf: to the one address that the guard allows, with nothing of the operator's own. */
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
  /** Trusted instead of the public authorities. */
  ca?: string;
  maxBytes: number;
  signal: AbortSignal;
}

export interface TenantResponse {
  status: number;
  headers: http.IncomingHttpHeaders;
  text: string;
}

// Agents of their own, because the global ones may follow the operator's proxy variables. They let a connection go
// before the five seconds after which many servers close it, so that no request is lost on a closing one.
const options = { keepAlive: true, timeout: 3000, maxFreeSockets: 1000 };
const agents = { http: new http.Agent(options), https: new https.Agent(options) };
const decoder = new TextDecoder();

/** Resolves only with a complete answer. Redirects are not followed. */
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
  sent.on('error', reject).on('response', (response) => resolve(read(response, maxBytes)));
  sent.on('upgrade', (response, socket) => {
    socket.destroy();
    reject(new Error(`HTTP ${response.statusCode}, which switches to another protocol`));
  });
  sent.end(body);
  return promise.catch(rethrowUnreachable);
}

/** With plain listeners, which cost much less than a stream's iterator. */
function read(response: http.IncomingMessage, maxBytes: number): Promise<TenantResponse> {
  const { promise, resolve, reject } = Promise.withResolvers<TenantResponse>();
  const { statusCode: status = 0, headers } = response;
  const refuse = (why: string): void => reject(new Error(`HTTP ${status}, but the answer ${why}`));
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

/** A target that is not listening yet is something to wait for, not an error. */
export function rethrowUnreachable(error: NodeJS.ErrnoException): never {
  const isAbsent = /^E(CONNREFUSED|HOSTUNREACH|NETUNREACH|HOSTDOWN|TIMEDOUT)$/.test(error.code ?? '');
  throw isAbsent ? new Unreachable(`unreachable: ${error.message}`) : error;
}
