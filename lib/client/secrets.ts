import { withSecretIn } from './answers.ts';
import type { ChangeOptions, ListOptions } from './options.ts';
import type { Transport } from './transport.ts';
import type { ApiKey, ApiKeyRequest, ApiKeyRole, Hook, HookRequest, WebhookRequest, WithSecret } from './types.ts';
import { segment } from './wire.ts';

interface Routes {
  path: string;
  /** Its own name for the secret. */
  field: string;
  rotation: string;
}

/** Things that have a secret which is shown once: API keys of one role, pre-trade hooks, or webhooks. */
export class Secrets<Request extends object, Item> {
  readonly #transport: Transport;
  readonly #routes: Routes;

  constructor(transport: Transport, routes: Routes) {
    this.#transport = transport;
    this.#routes = routes;
  }

  list(options?: ListOptions): AsyncGenerator<Item, void> {
    return this.#transport.list(this.#routes.path, {}, options);
  }

  create(request: Request, options?: ChangeOptions): Promise<WithSecret<Item>> {
    return this.#mint(this.#routes.path, request, options);
  }

  /** The id stays, and the old secret stops working. */
  async rotate(id: string, options?: ChangeOptions): Promise<WithSecret<Item>> {
    return this.#mint(`${this.#routes.path}/${segment(id)}/${this.#routes.rotation}`, undefined, options);
  }

  async revoke(id: string, options?: ChangeOptions): Promise<void> {
    return this.#transport.act('DELETE', `${this.#routes.path}/${segment(id)}`, options);
  }

  async #mint(path: string, body: object | undefined, options?: ChangeOptions): Promise<WithSecret<Item>> {
    const answer = await this.#transport.change<Record<string, unknown>>(
      'POST',
      path,
      body,
      withSecretIn(this.#routes.field),
      options,
    );
    const { [this.#routes.field]: secret, ...item } = answer;
    return { ...item, secret } as WithSecret<Item>;
  }
}

/** A narrowed token cannot be rotated: it is simply made again. */
export type ApiKeys = Record<ApiKeyRole, Secrets<ApiKeyRequest, ApiKey>>;
export type Hooks = Secrets<HookRequest, Hook>;
export type Webhooks = Secrets<WebhookRequest, Hook>;

export function apiKeysOf(transport: Transport): ApiKeys {
  const at = (path: string, field: string): ApiKeys[ApiKeyRole] =>
    new Secrets(transport, { path, field, rotation: 'rotate' });
  return {
    admin: at('/dashboard/api-keys', 'apiKey'),
    token: at('/users/current/tokens', 'token'),
    agent: at('/v1/agent-keys', 'key'),
    alert: at('/v1/alert-keys', 'key'),
    sandbox: at('/v1/sandbox/keys', 'key'),
    readonly: at('/v1/readonly-keys', 'key'),
    narrowed: at('/users/current/narrow-down-auth-token', 'token'),
  };
}

export const hooksAt = <Request extends HookRequest>(transport: Transport, path: string): Secrets<Request, Hook> =>
  new Secrets(transport, { path, field: 'secret', rotation: 'rotate-secret' });
