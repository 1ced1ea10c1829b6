import { ANSWERS } from './answers.ts';
import type { CallOptions, ChangeOptions, ListOptions } from './options.ts';
import type { Transport } from './transport.ts';
import type { Account, AccountRequest, AuditEntry, LimitUses, Organisation, Period } from './types.ts';
import { segment } from './wire.ts';

export const accountPath = (id: string): string => `/v1/accounts/${segment(id)}`;
/** Some of an account's routes have only MetaApi's form. */
const metaApiPath = (id: string): string => `/users/current/accounts/${segment(id)}`;

export class Accounts {
  readonly #transport: Transport;

  constructor(transport: Transport) {
    this.#transport = transport;
  }

  list(options?: ListOptions): AsyncGenerator<Account, void> {
    return this.#transport.list('/v1/accounts', {}, options);
  }

  async get(id: string, options?: CallOptions): Promise<Account> {
    return this.#transport.read(accountPath(id), ANSWERS.account, options);
  }

  /** Checks the login. The account is then ready to trade. */
  async create(account: AccountRequest, options?: ChangeOptions): Promise<Account> {
    return this.#transport.change('POST', '/v1/accounts', account, ANSWERS.account, options);
  }

  async update(
    id: string,
    changes: Partial<Omit<AccountRequest, 'provisioningProfileId'>>,
    options?: ChangeOptions,
  ): Promise<Account> {
    return this.#transport.change('PATCH', accountPath(id), changes, ANSWERS.account, options);
  }

  /** Its limits and the calling key's, each beside its use. An admin key may name another key as `keyId`. */
  async limits(id: string, { keyId, ...options }: CallOptions & { keyId?: string } = {}): Promise<LimitUses> {
    const query = keyId === undefined ? '' : `?${new URLSearchParams({ keyId })}`;
    return this.#transport.read(`${accountPath(id)}/limits${query}`, ANSWERS.limits, options);
  }

  /** The kill switch: no new exposure. What rests at the venue stays there. */
  async undeploy(id: string, options?: ChangeOptions): Promise<void> {
    return this.#transport.act('POST', `${metaApiPath(id)}/undeploy`, options);
  }

  async deploy(id: string, options?: ChangeOptions): Promise<void> {
    return this.#transport.act('POST', `${metaApiPath(id)}/deploy`, options);
  }

  async delete(id: string, options?: ChangeOptions): Promise<void> {
    return this.#transport.act('DELETE', metaApiPath(id), options);
  }

  /** Its trades and changes, newest first. */
  audit(id: string, period?: Period, options?: ListOptions): AsyncGenerator<AuditEntry, void> {
    return this.#transport.list(`${metaApiPath(id)}/audit`, period, options);
  }
}

export class OwnOrganisation {
  readonly #transport: Transport;

  constructor(transport: Transport) {
    this.#transport = transport;
  }

  get(options?: CallOptions): Promise<Organisation> {
    return this.#transport.read('/v1/organisation', ANSWERS.organisation, options);
  }

  /** The kill switch for all accounts, apart from each one's own. */
  undeploy(options?: ChangeOptions): Promise<void> {
    return this.#transport.act('POST', '/v1/organisation/undeploy', options);
  }

  deploy(options?: ChangeOptions): Promise<void> {
    return this.#transport.act('POST', '/v1/organisation/deploy', options);
  }

  /** Changes to accounts, keys and hooks; voids; and key conflicts. Newest first. */
  audit(period?: Period, options?: ListOptions): AsyncGenerator<AuditEntry, void> {
    return this.#transport.list('/v1/audit', period, options);
  }
}
