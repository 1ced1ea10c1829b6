import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { PassThrough, Readable } from 'node:stream';
import { text } from 'node:stream/consumers';
import { main } from '../../lib/cli/main.ts';
import { scratchFolder } from '../support/helpers.ts';

/** The command, in this process. With `typed`, there is a person at a terminal who types that. */
export async function run(line, env = {}, typed = undefined) {
  const [stdout, stderr] = [new PassThrough(), new PassThrough()];
  const printed = Promise.all([text(stdout), text(stderr)]);
  const stdin = Object.assign(Readable.from([typed ?? 'y\n']), { isTTY: typed !== undefined });
  const code = await main(Array.isArray(line) ? line : line.split(' '), { env, stdin, stdout, stderr });
  stdout.end();
  stderr.end();
  const [out, err] = await printed;
  return { code, stdout: out, stderr: err, json: /^{[^\n]*\n$/.test(out) ? JSON.parse(out) : undefined };
}

export const envOf = ({ url, apiKey }, accountId) => ({
  ORDERONCE_URL: url,
  ORDERONCE_API_KEY: apiKey,
  ORDERONCE_ACCOUNT: accountId,
});

export function saved(contents, name = 'basket.csv') {
  const path = join(scratchFolder(), name);
  writeFileSync(path, contents);
  return path;
}
