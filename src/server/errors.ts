import { HTTPException } from 'hono/http-exception';

export function httpError(status: 400 | 401 | 403 | 404 | 409 | 503, message: string): HTTPException {
  return new HTTPException(status, { message });
}
