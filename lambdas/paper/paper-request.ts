import { STATUS_CODES } from 'node:http';
import type { APIGatewayProxyEventV2 } from 'aws-lambda';
import type { Clock } from '../core/clock.ts';
import type { Random } from '../core/ids.ts';
import { json, type Reply } from '../http/reply.ts';
import type { Book } from './book.ts';

export interface PaperRequest {
  event: APIGatewayProxyEventV2;
  book: Book;
  clock: Clock;
  random: Random;
}

export type PaperHandler = (request: PaperRequest) => Promise<Reply>;

/** In the protocol's own form, as in `{"error": "NotFoundError"}`. */
export function paperError(status: number, message: string): Reply {
  const name = status === 400 ? 'Validation' : (STATUS_CODES[status] ?? 'Internal').replace(/ |Error$/g, '');
  return json(status, { id: 1, error: `${name}Error`, message });
}
