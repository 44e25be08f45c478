import { findNodeAtLocation, getNodeValue, parseTree, printParseErrorCode, visit } from 'jsonc-parser';
import { LineCounter } from 'yaml';
import { maxDepth, tooDeep, type Document, type Path } from './document.ts';
import { DefinitionError } from '../error.ts';

const parseOptions = { allowTrailingComma: true };

/** Reads JSON with comments and trailing commas. */
export function parseJsonc(file: string, text: string): Document {
  const lines = new LineCounter();
  for (const { 0: lineEnd, index } of `\n${text}`.matchAll(/\r\n?|\n/g)) lines.addNewLine(index + lineEnd.length - 1);
  const at = (offset: number): string => `${file}:${lines.linePos(offset).line}`;
  let depth = 0;
  const enter = (offset: number): void => {
    if (++depth > maxDepth) throw tooDeep(at(offset));
  };
  const leave = (): number => depth--;
  const onError: Parameters<typeof visit>[1]['onError'] = (code, offset) => {
    const words = printParseErrorCode(code).replace(/\B[A-Z]/g, ' $&');
    throw new DefinitionError(at(offset), `is not valid JSON: ${words.toLowerCase()}`);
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
