import { EXIT, failureOf } from './exit.ts';
import { HELP } from './help.ts';
import { note, printJson, type Terminal } from './terminal.ts';

/** Resolves with its exit code, or with nothing if all went well. */
type Run = (args: string[], terminal: Terminal) => Promise<number> | Promise<void>;

interface Command {
  help: string;
  load(): Promise<Run>;
}

/** Each is loaded only when it is run: `dev` brings the whole CDK with it. */
const COMMANDS = new Map<string, Command>([
  ['dev', { help: HELP.dev, load: async () => (await import('./dev.ts')).dev }],
  ['init', { help: HELP.init, load: async () => (await import('./init.ts')).init }],
  ['recover', { help: HELP.recover, load: async () => (await import('./recover.ts')).recover }],
  ['order', { help: HELP.order, load: async () => (await import('./order.ts')).order }],
  ['cancel', { help: HELP.cancel, load: async () => (await import('./cancel.ts')).cancel }],
  ['submit', { help: HELP.submit, load: async () => (await import('./submit.ts')).submit }],
  ['trace', { help: HELP.trace, load: async () => (await import('./trace.ts')).trace }],
  ['accounts', { help: HELP.accounts, load: async () => (await import('./accounts.ts')).accounts }],
  ['keys', { help: HELP.keys, load: async () => (await import('./keys.ts')).keys }],
]);

const USAGE = `Usage: orderonce <command> [options]

${[...COMMANDS].map(([name, { help }]) => `  ${name.padEnd(10)}${help.split('\n')[0]}`).join('\n')}

"orderonce <command> --help" gives a command's options.`;

/** Returns the exit code, once the output has been taken: `process.exit` would cut a long one short. */
export async function main(argv: string[], terminal: Terminal = process): Promise<number> {
  const streams = [terminal.stdout, terminal.stderr];
  // A reader that has left, as `head` does, must not change the exit code of an order.
  for (const stream of streams) stream.on('error', () => {});
  const exitCode = await run(argv, terminal);
  await Promise.all(streams.map((stream) => new Promise((resolve) => stream.write('', resolve))));
  return exitCode;
}

async function run([name = '', ...args]: string[], terminal: Terminal): Promise<number> {
  const wantsHelp = [name, ...args].some((arg) => arg === '--help' || arg === '-h');
  const command = COMMANDS.get(name);
  if (wantsHelp || !command) {
    terminal[wantsHelp ? 'stdout' : 'stderr'].write(`${command?.help ?? USAGE}\n`);
    return wantsHelp ? EXIT.done : EXIT.misused;
  }
  try {
    return (await (await command.load())(args, terminal)) ?? EXIT.done;
  } catch (error) {
    const failure = failureOf(error, name);
    if (!failure) throw error;
    const { exitCode, ...facts } = failure;
    note(terminal, `orderonce: ${facts.message}`, ...(facts.details ?? []).map((detail) => `  ${detail}`));
    // A script needs the key of an unknown and the code of a refusal. Other failures are for a person to mend.
    if (args.includes('--json') && (exitCode === EXIT.refused || exitCode === EXIT.unknown))
      printJson(terminal, { error: facts });
    return exitCode;
  }
}
