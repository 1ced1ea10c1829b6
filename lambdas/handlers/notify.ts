import type { DynamoDBStreamHandler } from 'aws-lambda';
import { notify } from '../workers/notify.ts';
import { contextFor } from './wiring.ts';

export const handler: DynamoDBStreamHandler = async (event, invocation) => notify(await contextFor(invocation), event);
