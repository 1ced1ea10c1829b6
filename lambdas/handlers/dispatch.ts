import type { DynamoDBStreamHandler } from 'aws-lambda';
import { dispatch } from '../background/dispatch.ts';
import { systemClock as clock } from '../core/clock.ts';
import { stepFunctions } from '../store/step-functions.ts';
import { log, variable } from './environment.ts';

const workflows = stepFunctions(variable('STATE_MACHINE_ARN'));

export const handler: DynamoDBStreamHandler = (event) => dispatch({ clock, log, workflows }, event);
