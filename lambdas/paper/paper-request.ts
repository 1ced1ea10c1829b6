import type { APIGatewayProxyEventV2 } from 'aws-lambda';
import type { Clock } from '../core/clock.ts';
import { decodeTime, type Random } from '../core/ids.ts';
import { errorName } from '../http/metatrader/dialect.ts';
import { json, type Reply } from '../http/reply.ts';
import type { Book } from './book.ts';

export interface PaperRequest {
  event: APIGatewayProxyEventV2;
  book: Book;
  clock: Clock;
  random: Random;
}

export type PaperHandler = (request: PaperRequest) => Promise<Reply>;

export const paperError = (status: number, message: string): Reply =>
  json(status, { id: status, error: errorName(status), message });

/** Gives tickets that differ from each other. One that another request has taken fails its write. */
export function tickets({ clock, random }: PaperRequest): () => string {
  let next = clock.nowMs() * 1000 + (decodeTime(random(4)) % 1000);
  return () => String(next++);
}
