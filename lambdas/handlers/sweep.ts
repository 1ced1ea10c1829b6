import type { Handler } from 'aws-lambda';
import { type SweepReport, sweep } from '../background/sweep.ts';
import { stepFunctions } from '../store/step-functions.ts';
import { variable } from './environment.ts';
import { contextFor } from './wiring.ts';

const workflows = stepFunctions(variable('STATE_MACHINE_ARN'));

export const handler: Handler<unknown, SweepReport> = async (_event, invocation) =>
  sweep(await contextFor(invocation), workflows);
