/** Controls, bidi marks, line separators and broken surrogates: all can make text read as something else. */
const UNPRINTABLE = /[\p{Cc}\p{Bidi_Control}\p{Zl}\p{Zp}\p{Cs}]/gu;

export const withoutUnprintable = (text: string): string => text.replace(UNPRINTABLE, '');

/** U+FFFD is what undecodable bytes turn into, so two different inputs could meet in it. */
export const isPrintable = (text: string): boolean => withoutUnprintable(text) === text && !text.includes('\uFFFD');

export const characterCount = (text: string): number => [...text].length;

/** Makes text from outside fit to store and show. */
export const excerpt = (text: string, maxCharacters: number): string =>
  withoutUnprintable(text.slice(0, maxCharacters));
