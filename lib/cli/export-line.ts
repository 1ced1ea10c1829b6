/** Sets the variables that the other commands read, and that the manual's curl lines use. */
export const exportLine = (url: string, apiKey: string, accountId?: string): string =>
  `export ORDERONCE_URL=${url} ORDERONCE_API_KEY=${apiKey}${accountId ? ` ORDERONCE_ACCOUNT=${accountId}` : ''}`;
