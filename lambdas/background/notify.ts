import type { DynamoDBBatchResponse, DynamoDBStreamEvent } from 'aws-lambda';
import type { Context } from '../core/context.ts';
import type { News } from '../model/news.ts';
import type { Operation } from '../model/operation.ts';
import { ANNOUNCE } from '../store/layout.ts';
import { announce } from '../webhooks/announce.ts';
import { eachItem } from './stream.ts';

type Marked = Operation & { [ANNOUNCE.attribute]?: string; [ANNOUNCE.time]: number };

export const notify = (context: Context, event: DynamoDBStreamEvent): Promise<DynamoDBBatchResponse> =>
  eachItem<Marked>(context.log, event, async (item) => {
    const news = item[ANNOUNCE.attribute]?.split(' ') as News[] | undefined;
    if (news) await announce(context, item, news, item[ANNOUNCE.time]);
  });
