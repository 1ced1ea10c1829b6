import { existsSync, readFileSync } from 'node:fs';

const WATCH_EVERY_MS = 200;

/** Resolves when the user asks this process to end, by a signal or by killing npm. */
export function interruption(): Promise<void> {
  return new Promise((resolve) => {
    // The handlers stay on, because npm repeats the signal that the terminal has already sent.
    for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, () => resolve());

    // npm cannot pass on a `kill -9`, so watch for npm to disappear.
    if (process.env.npm_lifecycle_event !== 'start') return;
    const atStart = launchers();
    setInterval(() => launchers() !== atStart && resolve(), WATCH_EVERY_MS).unref();
  });
}

/** The parent's process id. Debian leaves a shell between npm and its script, so a shell's parent is included. */
function launchers(): string {
  const status = `/proc/${process.ppid}/status`;
  const shellParent = existsSync(status)
    ? /^Name:\s+sh$[\s\S]*^PPid:\s+(\d+)/m.exec(readFileSync(status, 'utf8'))?.[1]
    : '';
  return `${process.ppid} ${shellParent}`;
}
