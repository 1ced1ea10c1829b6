import { exec, spawn } from 'node:child_process';
import { once } from 'node:events';
import { cpSync, readFileSync } from 'node:fs';
import { promisify } from 'node:util';
import { onTestFinished } from 'vitest';
import { eventually, scratchFolder } from '../support/helpers.ts';

/** What npm and vitest put there would lead a child back to this checkout. Registry settings stay. */
const env = Object.fromEntries(
  Object.entries(process.env).filter(
    ([name]) => !/^(npm_(package|lifecycle|config_(local_)?prefix)|INIT_CWD|NODE_(PATH|ENV))/.test(name),
  ),
);
Object.assign(env, {
  npm_config_prefer_offline: 'true',
  npm_config_audit: 'false',
  no_proxy: `127.0.0.1,${env.no_proxy ?? ''}`,
});

export const shell = async (cwd, command) => (await promisify(exec)(command, { cwd, env })).stdout;

/** A git repository of the files as they are now, with nothing installed or built. */
export async function freshClone() {
  const clone = scratchFolder();
  const filter = (path) => !/^(node_modules|dist|cdk\.out|\.git|\.orderonce|\.ci\/tools)$/.test(path);
  cpSync('.', clone, { recursive: true, filter });
  await shell(
    clone,
    'git init -q && git add -A && git -c user.name=test -c user.email=test@example.com commit -qm All',
  );
  return clone;
}

/** Runs a command that starts the local stack, until the test ends. Gives a shell with its `export` line pasted. */
export async function started(cwd, command) {
  const child = spawn(command, { cwd, env, shell: true, detached: true });
  const closed = once(child, 'close');
  onTestFinished(async () => {
    if (child.exitCode === null) process.kill(-child.pid, 'SIGINT');
    await closed;
  });
  let printed = '';
  for (const stream of [child.stdout, child.stderr]) {
    stream.on('data', (chunk) => {
      printed += chunk;
    });
  }
  await eventually(() => /export .*\n/.test(printed) || child.exitCode !== null, 240_000);
  if (child.exitCode !== null) throw new Error(printed);
  return (line) => shell(cwd, `${/export .*/.exec(printed)[0]}\n${line}`);
}

export const codeBlocks = (page) =>
  [...readFileSync(page, 'utf8').matchAll(/^```\w*\n([\s\S]*?)\n```$/gm)].map(([, code]) => code);
