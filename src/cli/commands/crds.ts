import { readdirSync } from 'node:fs';
import { Command } from 'commander';
import { packageRoot, readAsset } from '../../assets.ts';
import { withExamples } from '../flags/shared.ts';

export function crdsCommand(): Command {
  const command = new Command('crds').description("print this version's CustomResourceDefinitions");
  return withExamples(command, ['berth crds | kubectl apply --server-side -f -']).action(() => {
    const files = readdirSync(new URL('crds', packageRoot)).filter((name) => name.endsWith('.yaml'));
    process.stdout.write(files.map((name) => `---\n${readAsset(`crds/${name}`)}`).join(''));
  });
}
