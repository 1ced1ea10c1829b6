import type { Section } from '../description.ts';
import { ACCOUNTS } from './accounts.ts';
import { CREDENTIALS } from './credentials.ts';
import { HOOKS } from './hooks.ts';
import { METATRADER } from './metatrader.ts';
import { ORGANISATION } from './organisation.ts';
import { PAPER } from './paper.ts';
import { PROVISIONING_PROFILES } from './profiles.ts';
import { READING } from './reading.ts';
import { TRADING } from './trading.ts';

/** Every route has an entry in one of these, under its key. Without one, the document cannot be made. */
export const SECTIONS: readonly Section[] = [
  TRADING,
  READING,
  ACCOUNTS,
  PROVISIONING_PROFILES,
  CREDENTIALS,
  ORGANISATION,
  HOOKS,
  METATRADER,
  PAPER,
];
