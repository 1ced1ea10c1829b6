import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { inject, onTestFinished } from 'vitest';
import { eventually } from './helpers.ts';

/** The real command, as a process of its own. */
export function orderonce(args, env = {}) {
  const child = spawn(process.execPath, ['bin/orderonce.ts', ...args], {
    env: { ...process.env, npm_lifecycle_event: '', TMPDIR: inject('scratch'), ...env },
  });
  const output = { stdout: '', stderr: '' };
  for (const name of ['stdout', 'stderr']) {
    child[name].on('data', (chunk) => {
      output[name] += chunk;
    });
  }
  const ended = once(child, 'close').then(([code]) => ({ code, ...output }));
  return {
    ended,
    async printed(pattern) {
      await eventually(() => pattern.test(output.stdout) || child.exitCode !== null);
      if (child.exitCode !== null) throw new Error(output.stderr);
      return output.stdout;
    },
    kill(signal) {
      child.kill(signal);
      return ended;
    },
  };
}

/** `orderonce dev`, until the test ends. */
export function dev(data, ...args) {
  const run = orderonce(['dev', '--port', '0', '--data', data, ...args]);
  onTestFinished(() => run.kill('SIGINT'));
  return run;
}

export const portOf = (url) => Number(new URL(url).port);
