/** The options of `berth wait` that name a check: one for each kind of check, and `--filename`. */
import { Option } from 'commander';
import { checkKinds, checkNames } from '../../checks/kinds.ts';
import { refuse } from '../flags/parsers.ts';

/** The options as a message lists them. */
export const checkOptionList = `${checkNames.map((name) => `--${name}`).join(', ')} or --filename`;

/** Each conflicts with all the others. */
export function checkOptions(): Option[] {
  const options = checkNames.map((name) => {
    const { argument, description, format } = checkKinds[name].flag;
    const validate = (text: string): string => (!format || format.pattern.test(text) ? text : refuse(format.advice));
    return new Option(`--${name} <${argument}>`, description).argParser(validate);
  });
  options.push(new Option('-f, --filename <file>', 'a manifest of one Watcher, or - for stdin'));
  return options.map((option) => option.conflicts(options.filter((it) => it !== option).map((it) => it.name())));
}
