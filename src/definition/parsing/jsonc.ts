import { findNodeAtLocation, getNodeValue, parseTree, printParseErrorCode, visit } from 'jsonc-parser';
import { LineCounter } from 'yaml';
import { maxDepth, syntaxError, tooDeep, withUnixLineEnds, type Document, type Path } from './document.ts';

const parseOptions = { allowTrailingComma: true };

/** Parses JSON with comments and trailing commas. */
export function parseJsonc(file: string, written: string): Document {
  const text = withUnixLineEnds(written);
  const lines = new LineCounter();
  for (const { index } of `\n${text}`.matchAll(/\n/g)) lines.addNewLine(index);
  const at = (offset: number): string => `${file}:${lines.linePos(offset).line}`;
  let depth = 0;
  const enter = (offset: number): void => {
    if (++depth > maxDepth) throw tooDeep(at(offset));
  };
  const leave = (): number => depth--;
  const onError: Parameters<typeof visit>[1]['onError'] = (code, offset) => {
    const words = printParseErrorCode(code)
      .replace(/\B[A-Z]/g, ' $&')
      .toLowerCase();
    const problem = words === 'invalid symbol' ? 'unexpected text outside double quotes' : words;
    throw syntaxError(at(offset), `is not valid JSON: ${text.trim() ? problem : 'it is empty'}`, text, offset);
  };
  visit(
    text,
    { onObjectBegin: enter, onArrayBegin: enter, onObjectEnd: leave, onArrayEnd: leave, onError },
    parseOptions,
  );

  const root = parseTree(text, [], parseOptions)!;
  const where = (...path: Path): string => {
    const node = findNodeAtLocation(root, path as (string | number)[]);
    return node ? at(node.offset) : where(...path.slice(0, -1));
  };
  return { value: getNodeValue(root), where };
}
