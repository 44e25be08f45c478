export const gitAuthScript = 'src/helper/git-auth.sh';

/** The origin to which a password may be sent. Empty for an SSH URL. */
export function originOf(url: string): string {
  return /^https?:/.test(url) ? new URL(url).origin : '';
}

/** Settings as a value for GIT_CONFIG_PARAMETERS. Unlike GIT_CONFIG_COUNT, that works before git 2.31. */
export function gitParameters(settings: Record<string, string>): string {
  return Object.entries(settings)
    .map(([key, value]) => `'${key}=${value}'`)
    .join(' ');
}
