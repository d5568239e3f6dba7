/** Finding servers through a master server's HTTP interface. */

import { MasterError } from "./errors.js";
import type { ProtocolVersions } from "./protocol.js";

/** Which servers to list. */
export interface Filter {
  /** Only those on this map. */
  map?: string | undefined;
  /** Only those with at least this many free places. */
  free?: number | undefined;
  /** At most this many: 1,000. */
  limit?: number | undefined;
}

/** A server that this page can join. Its host wrote its text, so never insert that as HTML. */
export interface ListedServer {
  /** Its join code, such as `7QK2M-X9D4B`. */
  readonly code: string;
  /** What to pass to `connect`. */
  readonly joinUrl: string;
  /** What to pass as the setting `serverKey`. There is none if it has encryption off. */
  readonly key: string | undefined;
  /** The newest version of the protocol that it serves. */
  readonly version: number;
  /** The oldest. */
  readonly oldestVersion: number;
  readonly name: string;
  readonly map: string;
  readonly players: number;
  readonly maxPlayers: number;
  /** The game's own values. */
  readonly properties: ReadonlyMap<string, string>;
}

interface JsonServer extends Pick<ListedServer, "code" | "version" | "name" | "map" | "players"> {
  readonly game: string;
  readonly join_url: string | null;
  readonly key: string | null;
  readonly oldest_version: number;
  readonly max_players: number;
  readonly properties: Record<string, string>;
}

interface Page {
  readonly servers: JsonServer[];
  readonly next: string | null;
}

type Query = Record<string, string | number | undefined>;

/** Together they hold the largest list that a master keeps. */
const [PAGE_SERVERS, MAX_PAGES] = [500, 120];
const TIMEOUT_MS = 10_000;

export async function listServers(
  { name, version, oldestVersion }: ProtocolVersions,
  master: string | URL,
  { map, free, limit = 1000 }: Filter = {},
): Promise<ListedServer[]> {
  const query = { game: name, version, oldest_version: oldestVersion, map, free };
  const servers: ListedServer[] = [];
  let after: string | undefined;
  for (let pages = 0; pages < MAX_PAGES && servers.length < limit; pages++) {
    const page = await fetchPage(master, { ...query, limit: PAGE_SERVERS, after });
    servers.push(...page.servers.flatMap((server) => joinable(server) ?? []));
    if (!page.next) break;
    after = page.next;
  }
  return servers.slice(0, limit);
}

export async function findServer(
  { name, version, oldestVersion }: ProtocolVersions,
  master: string | URL,
  code: string,
): Promise<ListedServer> {
  // With no filter, so that a server of another game or version can be named as one.
  const [server] = (await fetchPage(master, { code: code.trim().slice(0, 100) })).servers;
  if (!server) throw new MasterError("unknownCode", "no game has this code");
  if (server.game.toLowerCase() !== name.toLowerCase()) {
    throw new MasterError("incompatible", "this code is of another game");
  }
  if (server.oldest_version > version || server.version < oldestVersion) {
    const age = server.version > version ? "new" : "old";
    throw new MasterError("incompatible", `that server is too ${age} for this page`);
  }
  const found = joinable(server);
  if (!found) throw new MasterError("noJoinUrl", "that server takes no browsers");
  return found;
}

function joinable(server: JsonServer): ListedServer | undefined {
  const { code, join_url: joinUrl, version, name, map, players } = server;
  if (!joinUrl || !/^(http|ws)s?:\/\//i.test(joinUrl)) return undefined;
  return {
    code,
    joinUrl,
    key: server.key ?? undefined,
    version,
    oldestVersion: server.oldest_version,
    name,
    map,
    players,
    maxPlayers: server.max_players,
    properties: new Map(Object.entries(server.properties)),
  };
}

async function fetchPage(master: string | URL, query: Query): Promise<Page> {
  const given = Object.entries(query).filter(([, value]) => value !== undefined);
  const search = new URLSearchParams(given.map(([name, value]) => [name, String(value)]));
  const url = `${String(master).replace(/\/$/, "")}/servers?${search.toString()}`;
  const failure = (problem: string, cause?: unknown) =>
    new MasterError("unreachable", `the master at ${String(master)} ${problem}`, { cause });
  if (!/^(https?:\/)?\//i.test(url)) throw failure("is no http:// or https:// URL");

  const signal = AbortSignal.timeout(TIMEOUT_MS);
  const response = await fetch(url, { signal }).catch((cause: unknown) => {
    throw failure("does not answer", cause);
  });
  const body = (await response.json().catch(() => null)) as Partial<
    Page & { error: string }
  > | null;
  if (response.ok && Array.isArray(body?.servers)) return body as Page;
  if (response.status === 429) {
    throw new MasterError("tooFast", "the master has had too many requests from this address");
  }
  const mistake = typeof body?.error === "string" ? body.error.slice(0, 200) : undefined;
  if (mistake?.startsWith("code: ")) throw new MasterError("invalidCode", mistake.slice(6));
  throw failure(`gives no list (${mistake ?? `status ${response.status}`})`);
}
