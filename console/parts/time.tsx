import type { VNode } from 'preact';

/** Always UTC, as the logs are, so that two people on a call read the same time. */
export function Time({ at, exact }: { at: string | number; exact?: boolean }): VNode {
  const iso = new Date(at).toISOString();
  return <time dateTime={iso}>{`${iso.slice(0, exact ? 23 : 19).replace('T', ' ')} UTC`}</time>;
}

export function duration(ms: number): string {
  // This machine's clock may be behind the API's.
  const seconds = Math.max(0, Math.floor(ms / 1_000));
  const minutes = Math.floor(seconds / 60);
  const hours = Math.floor(minutes / 60);
  if (minutes === 0) return `${seconds} s`;
  if (hours === 0) return `${minutes} min ${seconds % 60} s`;
  return hours < 24 ? `${hours} h ${minutes % 60} min` : `${Math.floor(hours / 24)} d ${hours % 24} h`;
}
