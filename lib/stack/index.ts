export type { Report } from '../../lambdas/venues/report.ts';
export type * from '../../lambdas/venues/venue.ts';
export { Orderonce } from './orderonce.ts';
export type { OrderonceProps } from './props.ts';
