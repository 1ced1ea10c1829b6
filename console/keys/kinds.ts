import type { ApiKey, ApiKeyRole } from '../../lib/client/index.ts';

export const KINDS: Record<ApiKeyRole, { tab: string; noun: string; purpose: string }> = {
  admin: { tab: 'Admin', noun: 'admin key', purpose: 'Does everything, or manages only the accounts it names.' },
  token: { tab: 'Trading', noun: 'trading token', purpose: 'Trades and reads.' },
  agent: { tab: 'Agent', noun: 'agent key', purpose: 'Trades within limits that nothing can change.' },
  alert: {
    tab: 'Alert',
    noun: 'alert key',
    purpose: 'Trades on alerts, as from TradingView, and opens no other route.',
  },
  sandbox: { tab: 'Sandbox', noun: 'sandbox key', purpose: 'Trades on paper accounts only.' },
  readonly: { tab: 'Read-only', noun: 'read-only key', purpose: 'Reads, and changes nothing.' },
  narrowed: {
    tab: 'Narrowed',
    noun: 'narrowed token',
    purpose: 'Made from your own key, and dies when that is revoked or rotated.',
  },
};

export const ROLES = Object.keys(KINDS) as ApiKeyRole[];

export const nameOf = ({ name, id }: ApiKey): string => name ?? id;
