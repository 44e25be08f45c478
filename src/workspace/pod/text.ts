/** Puts text into a pod so that it stays text: Kubernetes expands `$(NAME)`, and a shell far more. */
import { quote } from 'shlex';
import { splitAtContainerEnv } from '../../definition/variables.ts';

/** For a container's command, arguments and variables. */
export function verbatim(text: string): string {
  return text.split('$').join('$$');
}

/** Like `verbatim`, but Kubernetes fills in the late references from the container's variables. */
export function expanding(text: string): string {
  return splitAtContainerEnv(text)
    .map((piece) => (typeof piece === 'string' ? verbatim(piece) : `$(${piece.name})`))
    .join('');
}

/** One word for a shell, which fills in the late references and nothing else. */
export function shellWord(text: string): string {
  const words = splitAtContainerEnv(text).map((piece) => {
    if (typeof piece === 'string') return quote(piece);
    return `"\${${piece.name}-${piece.fallback && `$(printf %s ${quote(piece.fallback)})`}}"`;
  });
  return words.join('') || "''";
}
