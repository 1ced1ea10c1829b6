export const sum = (values: number[]): number => values.reduce((total, value) => total + value, 0);

export const median = (values: number[]): number =>
  values.toSorted((left, right) => left - right)[values.length >> 1] ?? Number.NaN;

export const rounded = (value: number): number => Math.round(value * 100) / 100;

export const mapValues = <Name extends string, From, To>(
  record: Record<Name, From>,
  change: (value: From, name: Name) => To,
): Record<Name, To> =>
  Object.fromEntries(
    Object.entries<From>(record).map(([name, value]) => [name, change(value, name as Name)]),
  ) as Record<Name, To>;

/** Measured figures, by what they measure. One with a target has the most that it may be. */
export type Findings = Record<string, { measured: number; atMost?: number; met?: boolean }>;

export const finding = (measured: number, atMost?: number): Findings[string] => ({
  measured: rounded(measured),
  ...(atMost !== undefined && { atMost: rounded(atMost), met: measured <= atMost }),
});

/** "As if alone" allows one poll of the stream, as two runs meet that poll at different moments. */
export const AS_IF_ALONE_MS = 250;
