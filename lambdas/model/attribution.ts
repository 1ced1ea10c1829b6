/** Who made a call and why. It is stored with the call's effect, and is no part of its fingerprint. */
export interface Attribution {
  actor: string;
  reason?: string;
  route: string;
  /** Absent only where IAM, not an API key, authorised the call. */
  credentialId?: string;
  idempotencyKey?: string;
}
