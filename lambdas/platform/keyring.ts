import { createCipheriv, createDecipheriv, createHmac, hkdfSync, randomBytes, timingSafeEqual } from 'node:crypto';

const IV_BYTES = 12;
const TAG_BYTES = 16;

/** What a keyed hash is for. Each has its own key, so a hash made for one is useless for another. */
export type Purpose = 'credential' | 'fingerprint' | 'cursor' | 'paper-trade' | 'paper-control';

/** Keys derived from one secret that is kept outside the table. What they produce is stored format. */
export interface Keyring {
  hash(purpose: Purpose, text: string): string;
  verify(purpose: Purpose, text: string, hash: string): boolean;
  /** Encrypts `secret` so that it opens only beside the same `binding`. */
  seal(secret: string, binding: string): string;
  open(sealed: string, binding: string): string;
}

export function createKeyring(rootSecret: string): Keyring {
  const keys = new Map<string, Buffer>();
  const keyFor = (purpose: Purpose | 'seal'): Buffer => {
    const key = keys.get(purpose) ?? Buffer.from(hkdfSync('sha256', rootSecret, 'orderonce', purpose, 32));
    keys.set(purpose, key);
    return key;
  };
  const hash: Keyring['hash'] = (purpose, text) =>
    createHmac('sha256', keyFor(purpose)).update(text).digest('base64url');

  return {
    hash,
    verify(purpose, text, claimed) {
      const [expected, actual] = [Buffer.from(hash(purpose, text)), Buffer.from(claimed)];
      return expected.length === actual.length && timingSafeEqual(expected, actual);
    },
    seal(secret, binding) {
      const iv = randomBytes(IV_BYTES);
      const cipher = createCipheriv('aes-256-gcm', keyFor('seal'), iv).setAAD(Buffer.from(binding));
      return Buffer.concat([iv, cipher.update(secret), cipher.final(), cipher.getAuthTag()]).toString('base64url');
    },
    open(sealed, binding) {
      const bytes = Buffer.from(sealed, 'base64url');
      const decipher = createDecipheriv('aes-256-gcm', keyFor('seal'), bytes.subarray(0, IV_BYTES), {
        authTagLength: TAG_BYTES,
      });
      decipher.setAAD(Buffer.from(binding)).setAuthTag(bytes.subarray(-TAG_BYTES));
      return Buffer.concat([decipher.update(bytes.subarray(IV_BYTES, -TAG_BYTES)), decipher.final()]).toString();
    },
  };
}
