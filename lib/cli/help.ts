/** Each command's help. Its first line is also its entry in the list of commands. */

const CONNECTION = `
  --url URL, --api-key KEY  Default: ORDERONCE_URL, ORDERONCE_API_KEY
  --timeout SECONDS         How long to keep retrying one request (default 60)
  --json                    Print one line of JSON`;

const AUDITED = `
  --actor NAME, --reason TEXT
                            For the audit log${CONNECTION}`;

const OPTIONAL_KEY = `
  --key KEY                 Names this request, so that it can be repeated (default: a random one)`;

const EXIT_CODES = `

Exit codes: 0 done, 1 failed, 2 misused, 3 refused (this run sent nothing), 4 rejected,
5 not known yet (run it again, unchanged), 6 some of a basket was rejected.`;

export const HELP = {
  dev: `Run the whole stack on this machine.

Usage: orderonce dev [options]

  --port N                  Where to listen; 0 for any free port (default 4400)
  --data DIR                Where to keep data (default .orderonce)
  --dynamodb-endpoint URL   Use a DynamoDB Local or LocalStack that is already running
  -c, --context NAME=VALUE  A stack setting, as for "cdk deploy"
  --json                    When ready, print one line of JSON`,

  init: `Make an admin key on a deployed stack, and its organisation if that is new.

Usage: orderonce init [options]

  --stack NAME              The CloudFormation stack (default Orderonce)
  --organisation NAME       (default "default")
  --region NAME, --profile NAME
  --json                    Print one line of JSON`,

  recover: `Make a restored table safe to trade on, and put the stack on it. Trading stays halted until you resume it.

Usage: orderonce recover --table NAME [options]

  --table NAME              The restored table
  --dry-run                 Say what would be done, and change nothing
  --stack NAME              The CloudFormation stack (default Orderonce)
  --region NAME, --profile NAME
  --root-secret ARN         The old stack's root secret, when the table came from another stack
  --since TIME              Read the venues from further back than the table suggests
  --skip ACCOUNT            Leave this account unread and undeployed; may be repeated
  --resume                  Take new orders at once, although the restore may have lost a kill switch
  --undeploy                Leave every organisation's kill switch thrown, for you to reopen (the default)
  --venue TYPE=FILE         An adapter of your own, as JavaScript; may be repeated
  --data DIR                A local stack, which must be stopped. Then --table is optional.
  --dynamodb-endpoint URL   With --data, as for "orderonce dev"
  --json                    Print one line of JSON`,

  order: `Place one order, at most once however often it is run.

Usage: orderonce order buy|sell QUANTITY SYMBOL --key KEY [options]

  --key KEY                 Your name for this order. Keep it when you retry; change it to trade again.
  --account ID              Default: ORDERONCE_ACCOUNT
  --limit PRICE, --stop PRICE
                            With neither, it is a market order
  --stop-loss PRICE, --take-profit PRICE
  --notional                QUANTITY is in money
  --time-in-force NAME      gtc, day, ioc, fok, opg, cls, or gtd with --expires-at TIME
  --extended-hours, --comment TEXT
  --send-by TIME            Not sent after this, as in 2027-01-04T14:30:00Z
  --if-lost resend|reject   What follows proof that it never reached the venue (default reject)
  --allow-duplicate         Trade although the same order is unknown, or was made under this key long ago
  --wait SECONDS            How long to wait for the outcome (default 300)${AUDITED}${EXIT_CODES}`,

  cancel: `Cancel an order.

Usage: orderonce cancel ORDER_ID [options]

  --wait SECONDS            How long to wait for the outcome (default 300)${OPTIONAL_KEY}${AUDITED}${EXIT_CODES}`,

  submit: `Send a spreadsheet of orders, at most once however often it is run.

Usage: orderonce submit FILE.csv --id NAME [options]

  --id NAME                 Your name for this basket, as in rebalance-2027-01-04. Keep it when you retry.
  --dry-run                 Check and show it, and send nothing
  -y, --yes                 Send without asking
  --account ID              For a file with no account column. Default: ORDERONCE_ACCOUNT
  --sells-first             Buys wait for the sells, in a file with no stage column
  --decimal point|comma     The decimal mark, which settles a number such as 1,000
  --encoding NAME           As in windows-1252 or utf-16 (default utf-8)
  --ignore-column NAME      Leave out a column that is not an order's. May be repeated.
  --keep-case               Send symbols just as they are written
  --send-by TIME            No order is sent after this, as in 2027-01-04T14:30:00Z
  --if-lost resend|reject   What follows proof that an order never reached the venue (default reject)
  --allow-duplicate         Send although the same order, from elsewhere, is still unknown
  --wait SECONDS            How long to wait for the outcomes (default 900)${AUDITED}

Columns: symbol, side, quantity or notional, and any of account, type, limitPrice, stopPrice,
stopLoss, takeProfit, timeInForce, expiresAt, extendedHours, stage, comment.${EXIT_CODES}`,

  trace: `Show the whole story of an order, from any of its ids or its key.

Usage: orderonce trace ID [options]

  --account ID              Needed for an id of the venue's. Default: ORDERONCE_ACCOUNT${CONNECTION}`,

  accounts: `List, show and add accounts, and throw their kill switches.

Usage: orderonce accounts [list]
       orderonce accounts show ACCOUNT_ID
       orderonce accounts add NAME [--venue FILE.json]
       orderonce accounts undeploy|deploy ACCOUNT_ID

  --venue FILE.json         The venue's type, address and secrets (default: a paper account)${OPTIONAL_KEY}${AUDITED}`,

  keys: `List, create, rotate and revoke API keys.

Usage: orderonce keys [list [ROLE]]
       orderonce keys create ROLE [--name NAME] [--account ID]...
       orderonce keys rotate|revoke ROLE KEY_ID

  ROLE                      admin, token, agent, sandbox, readonly or narrowed
  --account ID              Keep the key to this account. May be repeated.
  --symbol NAME, --max-quantity N, --max-notional N
                            An agent key's limits. --symbol may be repeated.${OPTIONAL_KEY}${AUDITED}`,
};
