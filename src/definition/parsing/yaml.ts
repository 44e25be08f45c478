import { isNode, LineCounter, parseDocument, visit } from 'yaml';
import { DefinitionError } from '../error.ts';
import { syntaxError, withUnixLineEnds, type Document, type Path } from './document.ts';

/** Parses YAML with merge keys. Adds the parser's warnings to `notices`. */
export function parseYaml(file: string, written: string, notices: Set<string>): Document {
  const text = withUnixLineEnds(written);
  const lineCounter = new LineCounter();
  const yaml = parseDocument(text, { merge: true, lineCounter, prettyErrors: false });
  const at = (offset: number): string => `${file}:${lineCounter.linePos(offset).line}`;
  const [error] = yaml.errors;
  if (error) throw syntaxError(at(error.pos[0]), `is not valid YAML: ${error.message}`, text, error.pos[0]);
  for (const { pos, message } of yaml.warnings) notices.add(`${at(pos[0])}: ignored: ${message}`);
  visit(yaml, {
    // JavaScript would round an integer of 16 or more digits, such as an ID in `environment`, so it is kept as text.
    Scalar(_key, node) {
      if (Number.isInteger(node.value) && !Number.isSafeInteger(node.value)) node.value = node.source;
    },
  });
  const where = (...path: Path): string => {
    const node = yaml.getIn(path, true);
    return isNode(node) || path.length === 0 ? at((isNode(node) && node.range?.[0]) || 0) : where(...path.slice(0, -1));
  };
  try {
    return { value: yaml.toJS(), where };
  } catch (cause) {
    throw new DefinitionError(where(), `is not valid YAML: ${(cause as Error).message}`);
  }
}
