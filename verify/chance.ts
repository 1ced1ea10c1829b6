import { uniformFloat32 } from 'pure-rand/distribution/uniformFloat32';
import { mersenne } from 'pure-rand/generator/mersenne';
import { idCharacters, type Random } from '../lambdas/platform/ids.ts';

/** The only source of randomness in a run, so that its seed repeats it. */
export class Chance {
  readonly fraction: () => number;

  constructor(seed: number) {
    const generator = mersenne(seed);
    this.fraction = () => uniformFloat32(generator);
  }

  readonly random: Random = (length) =>
    idCharacters(
      new Uint8Array(length).map(() => this.between(0, 31)),
      length,
    );

  odds(probability: number): boolean {
    return this.fraction() < probability;
  }

  /** A whole number, with both ends possible. */
  between(least: number, most: number): number {
    return least + Math.floor(this.fraction() * (most - least + 1));
  }

  pick<T>(options: readonly [T, ...T[]]): T;
  pick<T>(options: readonly T[]): T | undefined;
  pick<T>(options: readonly T[]): T | undefined {
    return options[this.between(0, options.length - 1)];
  }
}

/** Decides when faults strike, and counts those that do. */
export class Faults {
  readonly struck: Record<string, number> = {};
  stopped = false;
  readonly #chance: Chance;
  readonly #intensity: (place: string) => number;

  /** `intensity` scales the odds of every fault at one place. */
  constructor(chance: Chance, intensity: (place: string) => number) {
    this.#chance = chance;
    this.#intensity = intensity;
  }

  /** At most one of the named faults, each of which has these odds. */
  strike<const Name extends string>(place: string, odds: number, ...names: [Name, ...Name[]]): Name | undefined {
    if (this.stopped || !this.#chance.odds(odds * names.length * this.#intensity(place))) return undefined;
    const name = this.#chance.pick(names);
    this.count(place, name);
    return name;
  }

  count(place: string, name: string): void {
    this.struck[`${place}: ${name}`] = (this.struck[`${place}: ${name}`] ?? 0) + 1;
  }

  stop(): void {
    this.stopped = true;
  }
}
