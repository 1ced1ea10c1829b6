/** The stack outputs that the command line looks for. */
export const OUTPUTS = { url: 'OrderonceUrl', initFunction: 'OrderonceInitFunction' } as const;
