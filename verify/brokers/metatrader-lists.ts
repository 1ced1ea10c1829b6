/** MetaApi's lists, which can show an older state than the broker's. Rows are kept as text, so a read is cheap. */

export type Row = Record<string, unknown>;

/** When a change was made, and from when any read shows it. */
export interface Stamp {
  atMs: number;
  shownAtMs: number;
}

/** A read made at `nowMs`, of the state at `asOfMs`. */
export interface View {
  nowMs: number;
  asOfMs: number;
}

const shows = ({ nowMs, asOfMs }: View, { atMs, shownAtMs }: Stamp): boolean => atMs <= asOfMs && shownAtMs <= nowMs;

/** Open orders, or open positions. A version with no text is the row's removal. */
export class OpenList {
  readonly #versions = new Map<string, (Stamp & { text?: string })[]>();

  put(id: string, row: Row | undefined, stamp: Stamp): void {
    const version = { ...stamp, text: row && JSON.stringify(row) };
    const versions = this.#versions.get(id);
    if (versions) versions.push(version);
    else if (row) this.#versions.set(id, [version]);
  }

  one(id: string, view: View): string | undefined {
    return this.#versions.get(id)?.findLast((version) => shows(view, version))?.text;
  }

  /** Also forgets what is too old even for `stalest`. */
  all(view: View, stalest: View): string[] {
    const texts: string[] = [];
    for (const [id, versions] of this.#versions) {
      const oldest = versions.findLastIndex((version) => shows(stalest, version));
      if (oldest > 0) versions.splice(0, oldest);
      const text = this.one(id, view);
      if (text) texts.push(text);
      else if (versions[0]?.text === undefined) this.#versions.delete(id);
    }
    return texts;
  }
}

type Entry = Stamp & { id: unknown; positionId: unknown; text: string };

/** Finished orders, or deals. Oldest first. */
export class HistoryList {
  readonly #entries: Entry[] = [];

  add(row: Row, stamp: Stamp): void {
    const entry = { ...stamp, id: row.id, positionId: row.positionId, text: JSON.stringify(row) };
    this.#entries.splice(this.#entries.findLastIndex(({ atMs }) => atMs <= stamp.atMs) + 1, 0, entry);
  }

  between(fromMs: number, toMs: number, view: View): string[] {
    return shown(this.#entries.slice(this.#countBefore(fromMs), this.#countBefore(toMs)), view);
  }

  having(field: 'id' | 'positionId', value: string, view: View): string[] {
    const entries = this.#entries.filter((entry) => entry[field] === value);
    return shown(entries, view);
  }

  #countBefore(ms: number): number {
    let [low, high] = [0, this.#entries.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if ((this.#entries[middle]?.atMs ?? ms) < ms) low = middle + 1;
      else high = middle;
    }
    return low;
  }
}

const shown = (entries: Entry[], view: View): string[] =>
  entries.filter((entry) => shows(view, entry)).map(({ text }) => text);
