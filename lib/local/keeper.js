// Runs a command for as long as this process's parent lives. Its IPC channel closes even on `kill -9`, which no
// handler in the parent could answer. It is JavaScript so that it starts without a compiler.
import { spawn } from 'node:child_process';

const [command = '', ...args] = process.argv.slice(2);
const child = spawn(command, args, { stdio: ['ignore', 'inherit', 'inherit'] });

// As it is started here, DynamoDB Local has committed each write before it answers, so there is nothing to flush.
const stop = () => child.kill('SIGKILL');
process.on('disconnect', stop).on('SIGTERM', stop);
if (!process.connected) stop();

child.on('error', () => process.exit(127));
child.on('exit', (code) => process.exit(code ?? 1));
