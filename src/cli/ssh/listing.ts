/** Parses the output of `stat` in files.sh. Pure. */
import { constants } from 'node:fs';
import type { Attributes, FileEntry } from 'ssh2';

export function attributesOf(record: string): Attributes {
  const [mode, ...rest] = record.split(' ');
  const [size, uid, gid, atime, mtime] = rest.map(Number) as [number, number, number, number, number];
  return { mode: Number.parseInt(mode!, 16), size, uid, gid, atime, mtime };
}

export function entriesOf(listing: string): FileEntry[] {
  return [...listing.matchAll(/([\da-f]+(?: -?\d+){5}) \.\/([^/]+)\/\n/g)].map(([, record, filename]) => {
    const attrs = attributesOf(record!);
    return { filename: filename!, longname: `${columnsOf(attrs)} ${filename}`, attrs };
  });
}

/** The columns that `ls -l` prints before a name. An SFTP client shows them as they are. */
function columnsOf({ mode, uid, gid, size, mtime }: Attributes): string {
  const type = { [constants.S_IFDIR]: 'd', [constants.S_IFLNK]: 'l' }[mode & constants.S_IFMT] ?? '-';
  const permissions = 'rwxrwxrwx'.replaceAll(/./g, (letter, index: number) => (mode & (0o400 >> index) ? letter : '-'));
  const numbers = [uid, gid, size].map((number) => String(number).padStart(8)).join(' ');
  return `${type}${permissions} 1 ${numbers} ${new Date(mtime * 1000).toISOString().slice(0, 16).replace('T', ' ')}`;
}
