/** Encrypts the response to a HistoryRequest, so that nobody but its author learns anything from reading the object. */
import { CompactEncrypt, compactDecrypt, exportJWK, generateKeyPair, importJWK } from 'jose';

const alg = 'ECDH-ES';
const crv = 'X25519';
const maxDecompressedLength = 256 * 1024 * 1024;

/** What the HTTP API would have responded. */
export interface PlainResponse {
  status: number;
  body: unknown;
}

/** The private key cannot be exported, and lives only as long as this object. */
export interface Recipient {
  publicKey: string;
  decrypt: (encrypted: string) => Promise<PlainResponse>;
}

export async function createRecipient(): Promise<Recipient> {
  const { publicKey, privateKey } = await generateKeyPair(alg, { crv });
  return {
    publicKey: (await exportJWK(publicKey)).x!,
    async decrypt(encrypted) {
      const { plaintext } = await compactDecrypt(encrypted, privateKey, { maxDecompressedLength });
      return JSON.parse(new TextDecoder().decode(plaintext)) as PlainResponse;
    },
  };
}

export async function encrypt(response: PlainResponse, publicKey: string): Promise<string> {
  return new CompactEncrypt(new TextEncoder().encode(JSON.stringify(response)))
    .setProtectedHeader({ alg, enc: 'A256GCM', zip: 'DEF' })
    .encrypt(await importJWK({ kty: 'OKP', crv, x: publicKey }, alg));
}
