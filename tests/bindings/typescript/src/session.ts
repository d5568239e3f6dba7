/** A client of `web-host` with what it has been told, for tests in Node and in a page. */

import type { ClientConfig, Disconnect } from "sendtable";
import { Client, type ClientHandler } from "../generated/crowd.js";

export interface Session {
  client: Client;
  /** The numbers of its lines. */
  lines: number[];
  /** Settles with no reason once the client is synced, or with why it never was. */
  outcome: Promise<Disconnect | undefined>;
  ending: Promise<Disconnect>;
}

export function connect(
  client: Client,
  url: string,
  hooks: Partial<ClientHandler> = {},
  token?: Uint8Array,
): Session {
  const lines: number[] = [];
  let settle: (why?: Disconnect) => void;
  const outcome = new Promise<Disconnect | undefined>((resolve) => (settle = resolve));
  const ending = new Promise<Disconnect>((end) => {
    const handler: ClientHandler = {
      onLine: ({ number }) => lines.push(number),
      synced() {
        settle();
      },
      disconnected(why) {
        settle(why);
        end(why);
      },
    };
    client.connect(url, { ...handler, ...hooks }, token);
  });
  return { client, lines, outcome, ending };
}

export async function join(
  url: string,
  config: ClientConfig = {},
  hooks: Partial<ClientHandler> = {},
): Promise<Session> {
  const session = connect(await Client.create(config), url, hooks);
  const why = await session.outcome;
  if (why) throw new Error(why.description);
  return session;
}

/** Why a client cannot join. */
export async function refusal(url: string, config: ClientConfig = {}): Promise<Disconnect> {
  return connect(await Client.create(config), url).ending;
}
