import { STATUS_CODES } from 'node:http';
import { accountIdFor, isAccountId } from '../../accounts/account.ts';
import { notFound } from '../../platform/refusal.ts';
import { Refused, type Reply } from '../reply.ts';
import type { Request } from '../route.ts';

export const ACCOUNT_PATH = '/users/current/accounts/{id}';

export const isMetaTraderPath = (path: string): boolean => /^\/(users|mt4|mt5)\//.test(path);

/** MetaApi names an error after its status, as in `NotFoundError`. */
export const errorName = (status: number): string =>
  `${status === 400 ? 'Validation' : status === 500 ? 'Internal' : (STATUS_CODES[status] ?? '').replaceAll(' ', '')}Error`;

/** A problem document in the form that a MetaApi client expects. */
export function asMetaApiError(reply: Reply): Reply {
  if (reply.status < 400) return reply;
  const {
    type: _type,
    title: _title,
    status: _status,
    detail,
    errors,
    ...facts
  } = reply.body as Record<string, unknown>;
  const details = (errors as { field: string; message: string }[] | undefined)?.map(({ field, message }) => ({
    parameter: field,
    message,
  }));
  return {
    ...reply,
    body: { id: reply.status, error: errorName(reply.status), message: detail, details, ...facts },
    headers: { ...reply.headers, 'content-type': 'application/json' },
  };
}

/** `{id}` is our id for the account, or the venue's own. */
export async function accountIdIn({ param, caller, context }: Request): Promise<string> {
  const id = param('id');
  if (isAccountId(id)) return id;
  const accountId = id.length <= 100 && (await accountIdFor(context, caller.orgId, id));
  if (!accountId) throw new Refused(notFound('account'));
  return accountId;
}
