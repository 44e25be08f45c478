import { hash } from 'node:crypto';
import type { IncomingHttpHeaders } from 'node:http';
import * as z from 'zod';
import { messageOf } from '../errors.ts';
import { parseJson } from '../text.ts';
import type { Credentials } from './credentials.ts';
import { dockerHub, isLocalRegistry, type ImageReference } from './reference.ts';

export const maxResponseBytes = 4 * 1024 * 1024;
const maxRedirects = 5;

interface RegistryResponse {
  status: number;
  headers: IncomingHttpHeaders;
  text: string;
}

export interface RegistryAccess {
  /** Sends every request, including those to a token server and to the target of a redirect. */
  get: (url: URL, headers: Record<string, string>) => Promise<RegistryResponse>;
  credentials: Credentials;
}

export interface Fetched<T> {
  value: T;
  digest: string;
}

export class RegistryError extends Error {
  readonly status: number;

  constructor(host: string, status: number) {
    super(`${host} answered HTTP ${status}`);
    this.status = status;
  }
}

const accept = [
  'application/vnd.oci.image.index.v1+json',
  'application/vnd.oci.image.manifest.v1+json',
  'application/vnd.docker.distribution.manifest.list.v2+json',
  'application/vnd.docker.distribution.manifest.v2+json',
].join(', ');

const tokenResponse = z.object({ token: z.string(), access_token: z.string() }).partial();

/** Fetches manifests and JSON blobs from one repository, and authenticates when the registry requires it. */
export class RegistrySession {
  readonly #reference: ImageReference;
  readonly #access: RegistryAccess;
  #scheme = 'https';
  #authorization: string | undefined;

  constructor(reference: ImageReference, access: RegistryAccess) {
    this.#reference = reference;
    this.#access = access;
  }

  async read<T>(path: string, schema: z.ZodType<T>): Promise<Fetched<T>> {
    let response = await this.#request(path);
    if (response.status === 401) {
      this.#authorization = await this.#authenticate(response.headers['www-authenticate'] ?? '');
      response = await this.#request(path);
    }
    return this.#parse(response, schema);
  }

  async #request(path: string): Promise<RegistryResponse> {
    const { host, repository } = this.#reference;
    const server = host === dockerHub ? 'registry-1.docker.io' : host;
    try {
      return await this.#get(new URL(`${this.#scheme}://${server}/v2/${repository}/${path}`), this.#authorization);
    } catch (error) {
      const speaksPlainHttp = /wrong version number|packet length too long/.test(messageOf(error));
      if (!speaksPlainHttp || this.#scheme === 'http' || !isLocalRegistry(host)) throw error;
      this.#scheme = 'http';
      return this.#request(path);
    }
  }

  async #authenticate(challenge: string): Promise<string | undefined> {
    const { host, repository } = this.#reference;
    const secret = this.#access.credentials.get(host);
    const basic = secret && `Basic ${secret}`;
    const field = (name: string): string | undefined => new RegExp(`\\b${name}="([^"]*)"`, 'i').exec(challenge)?.[1];
    if (!/^bearer /i.test(challenge)) return basic;

    const realm = new URL(field('realm') ?? '');
    if (realm.protocol !== 'https:' && !isLocalRegistry(realm.host))
      throw new Error(`${host} names a token server that does not use TLS`);
    realm.searchParams.set('service', field('service') ?? host);
    realm.searchParams.set('scope', `repository:${repository}:pull`);
    const { value } = this.#parse(await this.#get(realm, basic), tokenResponse);
    return `Bearer ${value.token ?? value.access_token}`;
  }

  async #get(url: URL, authorization: string | undefined, redirects = 0): Promise<RegistryResponse> {
    const response = await this.#access.get(url, { accept, ...(authorization && { authorization }) });
    const { location } = response.headers;
    if (Math.floor(response.status / 100) !== 3 || !location || redirects === maxRedirects) return response;
    const next = new URL(location, url);
    return this.#get(next, next.origin === url.origin ? authorization : undefined, redirects + 1);
  }

  /** Errors end up in a status, so they never quote the response's body. */
  #parse<T>({ status, text }: RegistryResponse, schema: z.ZodType<T>): Fetched<T> {
    const { host } = this.#reference;
    if (status !== 200) throw new RegistryError(host, status);
    const value = parseJson(text, schema);
    if (!value) throw new Error(`${host} sent a response that is not valid for a registry`);
    return { value, digest: `sha256:${hash('sha256', text)}` };
  }
}
