import type { IncomingMessage } from 'node:http';
import type { Duplex } from 'node:stream';
import { type WebSocket, WebSocketServer } from 'ws';
import type { UpdateListener } from './alpaca-account.ts';

export interface StreamedAccount {
  login: { keyId?: string; secretKey?: string };
  onUpdate(listener: UpdateListener): () => void;
  /** Without this, a change that has fallen due is pushed only when the account is next called. */
  catchUp?(): void;
}

export interface AlpacaStream {
  /** The listener for an HTTP server's `upgrade` event. */
  upgrade(request: IncomingMessage, socket: Duplex, head: Buffer): void;
  /** Drops every connection, with no closing handshake. A server cannot close until this has been done. */
  cut(): void;
  /** While it is true, a new connection is answered 503. */
  refusing: boolean;
  /** How many connections have been asked for, the refused ones included. */
  attempts: number;
  /** How many connections are being sent trade updates now. */
  listening: number;
}

interface ClientMessage {
  action?: string;
  data?: { key_id?: string; secret_key?: string; streams?: string[] };
}

const CATCH_UP_EVERY_MS = 100;

/** Alpaca's `/stream`. A client authenticates, asks for `trade_updates`, and is told nothing of what it has missed. */
export function alpacaStream(accountsAt: (path: string) => Iterable<StreamedAccount>): AlpacaStream {
  const sockets = new WebSocketServer({ noServer: true });
  const stream: AlpacaStream = {
    refusing: false,
    attempts: 0,
    listening: 0,
    upgrade(request, socket, head) {
      stream.attempts++;
      if (stream.refusing) refuse(socket, '503 Service Unavailable');
      else if (!request.url?.endsWith('/stream')) refuse(socket, '404 Not Found');
      else sockets.handleUpgrade(request, socket, head, converse);
    },
    cut() {
      for (const client of sockets.clients) client.terminate();
    },
  };

  function converse(client: WebSocket, request: IncomingMessage): void {
    let account: StreamedAccount | undefined;
    let unsubscribe: (() => void) | undefined;
    client.on('error', () => client.terminate());
    client.on('close', () => unsubscribe?.());
    client.on('message', (frame) => {
      const { action, data = {} }: ClientMessage = JSON.parse(frame.toString());
      if (action === 'authenticate')
        account = [...accountsAt(request.url ?? '')].find(
          ({ login }) => login.keyId === data.key_id && login.secretKey === data.secret_key,
        );
      if (!account) {
        send(client, 'authorization', { action, status: 'unauthorized' });
        client.close();
      } else if (action === 'authenticate') {
        send(client, 'authorization', { action, status: 'authorized' });
      } else if (action === 'listen') {
        unsubscribe?.();
        unsubscribe = data.streams?.includes('trade_updates') ? subscribe(client, account) : undefined;
        send(client, 'listening', { streams: unsubscribe ? ['trade_updates'] : [] });
      }
    });
  }

  function subscribe(client: WebSocket, account: StreamedAccount): () => void {
    const unsubscribe = account.onUpdate((update) => send(client, 'trade_updates', update));
    const timer = setInterval(() => account.catchUp?.(), CATCH_UP_EVERY_MS);
    stream.listening++;
    return () => {
      stream.listening--;
      clearInterval(timer);
      unsubscribe();
    };
  }

  return stream;
}

/** Alpaca's paper host sends its JSON in binary frames. */
function send(client: WebSocket, stream: string, data: object): void {
  client.send(JSON.stringify({ stream, data }), { binary: true });
}

function refuse(socket: Duplex, status: string): void {
  socket.on('error', () => socket.destroy());
  socket.end(`HTTP/1.1 ${status}\r\nconnection: close\r\n\r\n`, () => socket.destroy());
}
