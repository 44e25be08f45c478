import type { Duplex } from 'node:stream';
import { messageOf } from '../../errors.ts';
import { forwardPort } from '../../kube/port-forward.ts';
import { say } from '../output/terminal.ts';
import type { WorkspaceContainer } from '../session/container.ts';

/** Forwards one connection to a port of the workspace, and prints the cause if it fails. */
export function forwardConnection(container: WorkspaceContainer, port: number, local: Duplex): void {
  forwardPort(container.config, container, port, local).catch((error) => {
    // The container runtime's own message for a closed port fills several lines.
    const isClosed = /connection refused/.test(messageOf(error));
    say(`port ${port}: ${isClosed ? 'nothing listens there in the workspace' : messageOf(error)}`);
  });
}
