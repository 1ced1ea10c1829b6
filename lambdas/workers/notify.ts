import type { DynamoDBBatchResponse, DynamoDBStreamEvent } from 'aws-lambda';
import type { Context } from '../domain/context.ts';
import type { EventType } from '../domain/events.ts';
import type { Operation } from '../domain/operation.ts';
import { ANNOUNCE } from '../platform/layout.ts';
import { eachItem } from './stream.ts';
import { announce } from './webhooks/announce.ts';

type Marked = Operation & { [ANNOUNCE.attribute]?: string; [ANNOUNCE.time]: number };

export const notify = (context: Context, event: DynamoDBStreamEvent): Promise<DynamoDBBatchResponse> =>
  eachItem<Marked>(context.log, event, async (item) => {
    const events = item[ANNOUNCE.attribute]?.split(' ') as EventType[] | undefined;
    if (events) await announce(context, item, events, item[ANNOUNCE.time]);
  });
