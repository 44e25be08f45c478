/**
 * A command without a terminal runs under a supervisor: a shell (supervisor.sh) that guards against four faults.
 *
 * 1. containerd ends stdin as soon as stdout or stderr closes, as in `cat > file`. The supervisor keeps both open.
 * 2. A command that exits with input unread can hang the exec, or lose its exit code. The supervisor reads the rest.
 * 3. The runtime closes the connection with output still in its buffers, and the API server's next ping makes it drop
 *    that output. After much output, the supervisor leaves a holder process, which keeps the connection open.
 * 4. The API server reports exit code 0 when it loses the node. So the supervisor writes the command's exit code to
 *    stderr, in a trailer, and exits with a fixed code that is not 0. The runtime sends that code after all output.
 */
import { randomBytes } from 'node:crypto';
import { readScript } from './scripts.ts';
import { scriptCommand } from '../../kube/script-command.ts';

const script = readScript('src/cli/session/supervisor.sh');
const finishedCode = 99;
/** The trailer is a random marker, the command's exit code, and the holder's process ID or 0. */
const digits = { exitCode: 3, holderPid: 7 };

interface Trailer {
  exitCode: number;
  /** The process to kill once the trailer has arrived, or 0. */
  holderPid: number;
}

/** The CLI's side of one supervised command. It does no I/O. */
export class Supervisor {
  readonly #id = randomBytes(16).toString('hex');
  readonly #marker = Buffer.from(`\x01${this.#id}`);
  /** The end of stderr so far, if it could be the start of the trailer. */
  #held: Buffer = Buffer.alloc(0);
  #trailer?: Trailer;

  wrap(command: string[]): string[] {
    return scriptCommand(
      `_trailer=${this.#id} _finished=${finishedCode}
${script}`,
      command,
    );
  }

  /** Set once the command has exited. */
  get trailer(): Trailer | undefined {
    return this.#trailer;
  }

  /** Takes the next chunk of stderr, and returns the part that the command wrote. */
  filterStderr(chunk: Buffer): Buffer {
    if (this.#trailer) return chunk;
    const data = Buffer.concat([this.#held, chunk]);
    const start = this.#findTrailer(data);
    const numbersAt = start + this.#marker.length;
    const end = numbersAt + digits.exitCode + digits.holderPid;
    if (end > data.length) {
      this.#held = data.subarray(start);
      return data.subarray(0, start);
    }
    const numbers = data.toString('ascii', numbersAt, end);
    this.#trailer = {
      exitCode: Number(numbers.slice(0, digits.exitCode)),
      holderPid: Number(numbers.slice(digits.exitCode)),
    };
    return Buffer.concat([data.subarray(0, start), data.subarray(end)]);
  }

  /** The command's exit code, given the one that Kubernetes reported. Throws if output or input may be missing. */
  exitCode(reported: number): number {
    if (reported === 0) throw new Error('the API server lost its connection to the node');
    // Any other code means that the supervisor was killed, usually together with the pod.
    return reported === finishedCode ? (this.#trailer?.exitCode ?? reported) : reported;
  }

  /** Where the trailer starts, or may start once more data arrives. Otherwise, the length of the data. */
  #findTrailer(data: Buffer): number {
    const whole = data.indexOf(this.#marker);
    if (whole >= 0) return whole;
    const last = data.lastIndexOf(this.#marker[0]!);
    const isPrefix = last >= 0 && data.subarray(last).equals(this.#marker.subarray(0, data.length - last));
    return isPrefix ? last : data.length;
  }
}
