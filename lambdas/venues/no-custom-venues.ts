import type { VenueAdapter } from '../domain/venue.ts';

/** What `#custom-venues` is, unless the construct is given `venues` and bundles those in its place. */
export default {} satisfies Record<string, VenueAdapter>;
