/** Reads why the API server refused to create or change an object. Pure. */
import type { Kind } from '../kube/objects.ts';
import { ApiError } from '../kube/transport.ts';
import type { Refusal } from './steps.ts';

/** These say nothing about the object: the login has expired, the cache is behind, or the server is busy. */
const retriedCodes = new Set([401, 404, 409, 429]);

/** Throws the error again unless it is a refusal of the object. `reason` is for one that is neither invalid nor a quota's. */
export function refusalFrom(error: unknown, reason: string): Refusal {
  if (!(error instanceof ApiError) || error.code >= 500 || retriedCodes.has(error.code)) throw error;
  const { message } = error;
  if (isInvalid(error)) return { reason: 'InvalidSpec', message: `${message}.`, isPermanent: true };
  // Only the text tells a quota from a policy. Both are waited for, so it decides no more than the reason.
  return { reason: /\bquota\b/.test(message) ? 'QuotaExceeded' : reason, message, isPermanent: false };
}

/**
 * Admission webhooks and policies answer 400 and 422 too. The server's own decoding and validation differ from them by
 * the reason BadRequest, or by naming the field at fault.
 */
function isInvalid({ status }: ApiError): boolean {
  return status?.reason === 'BadRequest' || (status?.details?.causes?.some(({ field }) => field) ?? false);
}

export function nameTaken({ kind }: Kind<unknown>, name: string): Refusal {
  const message = `Berth did not create the ${kind} ${name}, and leaves it alone. Delete it, or choose another name.`;
  return { reason: `${kind}NameTaken`, message, isPermanent: false };
}
