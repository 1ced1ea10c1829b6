const text = (type: string): string => `${type}; charset=utf-8`;

/** What is served to anyone, with no key: by route, the file beside the bundle and its media type. */
export const SITE_FILES: ReadonlyMap<string, { name: string; type: string }> = new Map([
  ['GET /dashboard', { name: 'console.html', type: text('text/html') }],
  ['GET /dashboard/console.js', { name: 'console.js', type: text('text/javascript') }],
  ['GET /dashboard/console.css', { name: 'console.css', type: text('text/css') }],
  ['GET /openapi.json', { name: 'openapi.json', type: 'application/json' }],
]);

/** The page holds an admin key, so it may load nothing from elsewhere, send nothing elsewhere, and sit in no frame. */
export const SITE_HEADERS = {
  'content-security-policy':
    "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
  'x-content-type-options': 'nosniff',
  'referrer-policy': 'no-referrer',
  'cache-control': 'no-cache',
};
