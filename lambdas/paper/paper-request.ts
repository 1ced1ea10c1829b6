import type { APIGatewayProxyEventV2 } from 'aws-lambda';
import { errorName } from '../api/metatrader/dialect.ts';
import { json, type Reply } from '../api/reply.ts';
import type { Clock } from '../platform/clock.ts';
import { decodeTime, type Random } from '../platform/ids.ts';
import type { Book } from './book.ts';

/** Where the paper venue sits on the stack's API. It shares the address and nothing else. */
export const PAPER_PATH = '/paper';
export const CONTROL_PATH = `${PAPER_PATH}/control/{accountId}`;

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
