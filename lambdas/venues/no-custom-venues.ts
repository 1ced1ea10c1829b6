import type { VenueAdapter } from './venue.ts';

/** What `#custom-venues` is, unless the construct is given `venues` and bundles those in its place. */
export default {} satisfies Record<string, VenueAdapter>;
