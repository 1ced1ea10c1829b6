import { existsSync, readFileSync } from 'node:fs';

const WATCH_EVERY_MS = 200;

/** Settles when the user has asked this process to end, in whatever way. */
export function interruption(): Promise<void> {
  return new Promise((resolve) => {
    // The handlers stay on, because npm repeats the signal that the terminal has already sent.
    for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, () => resolve());

    // npm cannot pass on a `kill -9`, and whoever sent it one meant this process too.
    if (process.env.npm_lifecycle_event !== 'start') return;
    const atStart = launchers();
    setInterval(() => launchers() !== atStart && resolve(), WATCH_EVERY_MS).unref();
  });
}

/** The parent's id, and its parent's where the parent is the shell that Debian leaves between npm and its script. */
function launchers(): string {
  const status = `/proc/${process.ppid}/status`;
  const shellParent = existsSync(status)
    ? /^Name:\s+sh$[\s\S]*^PPid:\s+(\d+)/m.exec(readFileSync(status, 'utf8'))?.[1]
    : '';
  return `${process.ppid} ${shellParent}`;
}
