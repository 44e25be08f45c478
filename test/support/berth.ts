/** The `berth` that tests run when coverage is measured. */
import './quick-start.ts';

await import('../../src/cli/berth.ts');
