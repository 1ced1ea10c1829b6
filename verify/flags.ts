/** Ends the process if the flag is given and is not one. */
export function wholeNumber(name: string, text: string | undefined): number | undefined {
  if (text === undefined || /^\d{1,10}$/.test(text)) return text === undefined ? undefined : Number(text);
  console.error(`--${name} takes a whole number, not "${text}".`);
  process.exit(2);
}
