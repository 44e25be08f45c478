import type { WatcherSpec } from '../api/watcher.ts';
import type { Check, Context } from './check.ts';
import { execCheck } from './exec/check.ts';
import { httpCheck } from './http.ts';
import { resourceCheck } from './resource/check.ts';
import { tcpCheck } from './tcp.ts';

export function openCheck({ http, tcp, exec, resource }: WatcherSpec, context: Context): Check {
  if (http) return httpCheck(http, context);
  if (tcp) return tcpCheck(tcp, context);
  return exec ? execCheck(exec, context) : resourceCheck(resource!, context);
}
