// Only ever imported dynamically. The SDK is as large as all the rest, and only Alpaca accounts should wait for it.
import { marketData, trading } from '@alpacahq/alpaca-trade-api/rest';

export interface Apis {
  orders: trading.OrdersApi;
  positions: trading.PositionsApi;
  account: trading.AccountsApi;
  activities: trading.AccountActivitiesApi;
  stockData: marketData.StockApi;
  cryptoData: marketData.CryptoApi;
  optionData: marketData.OptionApi;
}

export function apis(parameters: trading.ConfigurationParameters): Apis {
  // A retried write may be a second trade. The transport has the timeout, so that it alone says what became of a request.
  const settings = { ...parameters, retry: { maxRetries: 0 }, timeoutMs: 0 };
  const [configuration, ofData] = [new trading.Configuration(settings), new marketData.Configuration(settings)];
  return {
    orders: new trading.OrdersApi(configuration),
    positions: new trading.PositionsApi(configuration),
    account: new trading.AccountsApi(configuration),
    activities: new trading.AccountActivitiesApi(configuration),
    stockData: new marketData.StockApi(ofData),
    cryptoData: new marketData.CryptoApi(ofData),
    optionData: new marketData.OptionApi(ofData),
  };
}
