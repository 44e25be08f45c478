import { hash } from 'node:crypto';
import type { IncomingHttpHeaders } from 'node:http';
import * as z from 'zod';
import { messageOf } from '../errors.ts';
import { parseJson } from '../text.ts';
import type { Credentials } from './credentials.ts';
import { dockerHub, isLocalRegistry, type ImageReference } from './reference.ts';

export const maxResponseBytes = 4 * 1024 * 1024;
const maxRedirects = 5;

interface Answer {
  status: number;
  headers: IncomingHttpHeaders;
  text: string;
}

export interface RegistryAccess {
  /** Makes every request, also those to hosts that a registry redirects to or names for its tokens. */
  get: (url: URL, headers: Record<string, string>) => Promise<Answer>;
  credentials: Credentials;
}

export interface Stored<T> {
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

const tokenAnswer = z.object({ token: z.string(), access_token: z.string() }).partial();

/** Reads JSON documents of one repository, logging in when the registry asks for it. */
export class RegistrySession {
  readonly #reference: ImageReference;
  readonly #access: RegistryAccess;
  #scheme = 'https';
  #authorization: string | undefined;

  constructor(reference: ImageReference, access: RegistryAccess) {
    this.#reference = reference;
    this.#access = access;
  }

  async read<T>(path: string, schema: z.ZodType<T>): Promise<Stored<T>> {
    let answer = await this.#ask(path);
    if (answer.status === 401) {
      this.#authorization = await this.#logIn(answer.headers['www-authenticate'] ?? '');
      answer = await this.#ask(path);
    }
    return this.#parse(answer, schema);
  }

  async #ask(path: string): Promise<Answer> {
    const { host, repository } = this.#reference;
    const server = host === dockerHub ? 'registry-1.docker.io' : host;
    try {
      return await this.#get(new URL(`${this.#scheme}://${server}/v2/${repository}/${path}`), this.#authorization);
    } catch (error) {
      const speaksPlainHttp = /wrong version number|packet length too long/.test(messageOf(error));
      if (!speaksPlainHttp || this.#scheme === 'http' || !isLocalRegistry(host)) throw error;
      this.#scheme = 'http';
      return this.#ask(path);
    }
  }

  async #logIn(challenge: string): Promise<string | undefined> {
    const { host, repository } = this.#reference;
    const secret = this.#access.credentials.get(host);
    const basic = secret && `Basic ${secret}`;
    const field = (name: string): string | undefined => new RegExp(`\\b${name}="([^"]*)"`, 'i').exec(challenge)?.[1];
    if (!/^bearer /i.test(challenge)) return basic;

    const realm = new URL(field('realm') ?? '');
    if (realm.protocol !== 'https:' && !isLocalRegistry(realm.host))
      throw new Error(`${host} asks to log in without TLS`);
    realm.searchParams.set('service', field('service') ?? host);
    realm.searchParams.set('scope', `repository:${repository}:pull`);
    const { value } = this.#parse(await this.#get(realm, basic), tokenAnswer);
    return `Bearer ${value.token ?? value.access_token}`;
  }

  async #get(url: URL, authorization: string | undefined, redirects = 0): Promise<Answer> {
    const answer = await this.#access.get(url, { accept, ...(authorization && { authorization }) });
    const { location } = answer.headers;
    if (Math.floor(answer.status / 100) !== 3 || !location || redirects === maxRedirects) return answer;
    const next = new URL(location, url);
    return this.#get(next, next.origin === url.origin ? authorization : undefined, redirects + 1);
  }

  /** An answer's own text stays out of errors, which end up in a status. */
  #parse<T>({ status, text }: Answer, schema: z.ZodType<T>): Stored<T> {
    const { host } = this.#reference;
    if (status !== 200) throw new RegistryError(host, status);
    const value = parseJson(text, schema);
    if (!value) throw new Error(`${host} did not answer as a registry does`);
    return { value, digest: `sha256:${hash('sha256', text)}` };
  }
}
