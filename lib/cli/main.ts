import { Remedy } from '../remedy.ts';

const USAGE = `Usage: orderonce <command> [options]

  dev    Run the whole stack on this machine.
           --port N                  Where to listen; 0 for any free port (default 4400)
           --data DIR                Where to keep data (default .orderonce)
           --dynamodb-endpoint URL   Use a DynamoDB Local or LocalStack that is already running
           -c, --context NAME=VALUE  A stack setting, as for "cdk deploy"
           --json                    When ready, print one line of JSON

  init   Make an admin key on a deployed stack, and its organisation if that is new.
           --stack NAME              The CloudFormation stack (default Orderonce)
           --organisation NAME       (default "default")
           --region NAME, --profile NAME
           --json                    Print one line of JSON`;

/** Each is loaded only when it is run: `dev` brings the whole CDK with it. */
const COMMANDS = new Map<string, () => Promise<(args: string[]) => Promise<void>>>([
  ['dev', async () => (await import('./dev.ts')).dev],
  ['recover', async () => (await import('./recover.ts')).recover],
  ['init', async () => (await import('./init.ts')).init],
]);

/** Returns the exit code: 1 for a failure, 2 for a command line that makes no sense. */
export async function main([name = '', ...args]: string[]): Promise<number> {
  const wantsHelp = [name, ...args].some((arg) => arg === '--help' || arg === '-h');
  const load = COMMANDS.get(name);
  if (wantsHelp || !load) {
    console[wantsHelp ? 'log' : 'error'](USAGE);
    return wantsHelp ? 0 : 2;
  }
  try {
    await (await load())(args);
    return 0;
  } catch (error) {
    const misused = (error as NodeJS.ErrnoException).code?.startsWith('ERR_PARSE_ARGS');
    if (!misused && !(error instanceof Remedy)) throw error;
    console.error(`orderonce: ${(error as Error).message}${misused ? '. See "orderonce --help".' : ''}`);
    return misused ? 2 : 1;
  }
}
