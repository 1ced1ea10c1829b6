/** Who made a call and why. It is stored with the call's effect, and is no part of its fingerprint. */
export interface Attribution {
  actor: string;
  reason?: string;
  route: string;
  /** Absent only where IAM, not an API key, authorised the call. */
  credentialId?: string;
  idempotencyKey?: string;
}

export type Environment = 'live' | 'sandbox';

/** Who is calling. An API key spells this out, so that the credential can be read in one call with all else. */
export interface Caller {
  orgId: string;
  environment: Environment;
  credentialId: string;
}
