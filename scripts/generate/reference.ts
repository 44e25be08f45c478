/** The reference page: every field of every resource, and the lifecycle table. */
import { format, resolveConfig } from 'prettier';
import { objectSchema, resources } from '../../src/api/crd.ts';
import { lifecycle } from '../../src/api/lifecycle.ts';

interface Schema {
  type?: string;
  description?: string;
  enum?: string[];
  required?: string[];
  properties?: Record<string, Schema | undefined>;
  items?: Schema;
}

const code = (text: string): string => `\`${text}\``;

function typeOf({ type = 'quantity', items, enum: values }: Schema): string {
  if (values) return values.map(code).join(', ');
  return items ? `list of ${typeOf(items)}` : type;
}

function rowsOf({ properties = {}, required = [] }: Schema, prefix: string): string[] {
  return Object.entries(properties).flatMap(([name, field]) => {
    if (!field) return [];
    const type = typeOf(field) + (required.includes(name) ? ', required' : '');
    const row = `| ${code(prefix + name)} | ${type} | ${field.description!.replaceAll('|', '\\|')} |`;
    return [row, ...rowsOf(field.items ?? field, `${prefix}${name}${field.items ? '[]' : ''}.`)];
  });
}

function tableOf(title: string, schema: Schema | undefined): string[] {
  return schema ? [`### ${title}`, ['| Field | Type | Meaning |', '|-|-|-|', ...rowsOf(schema, '')].join('\n')] : [];
}

export async function referencePage(path: string): Promise<string> {
  const edges = Object.entries(lifecycle).filter(([, targets]) => targets.length > 0);
  const blocks = [
    '<!-- Generated from src/api by "npm run generate". -->',
    '# Reference',
    'All resources are `berth.dev/v1alpha1` and namespaced. `kubectl get berth` lists them, and `kubectl explain` shows these descriptions.',
    'Durations are written as `500ms`, `90s`, `1h30m` or `7d`.',
    ...resources.flatMap((resource) => {
      const { spec, status } = (objectSchema(resource) as Schema).properties!;
      const { kind, description } = resource;
      return [`## ${kind}`, description, ...tableOf(`${kind} spec`, spec), ...tableOf(`${kind} status`, status)];
    }),
    '## Lifecycle',
    'A DevContainer begins as `discovered`. Any phase can be followed by `deleted`, which appears only in the history.',
    [
      '| From | May go to |',
      '|-|-|',
      ...edges.map(([from, targets]) => `| ${code(from)} | ${targets.map(code).join(', ')} |`),
    ].join('\n'),
  ];
  return format(blocks.join('\n\n'), { ...(await resolveConfig(path)), filepath: path });
}
