export type { Report } from '../../lambdas/model/report.ts';
export type * from '../../lambdas/venues/venue.ts';
export { Orderonce } from './orderonce.ts';
export type { OrderonceProps } from './props.ts';
