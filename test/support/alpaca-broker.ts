export { alpacaBroker } from '../../verify/brokers/alpaca.ts';
