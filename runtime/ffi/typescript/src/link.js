// A link to a server from a page or from Node: WebTransport datagrams, or else a WebSocket.
// links.rs polls it. It is JavaScript so that wasm-bindgen can bundle it as it stands.

/** @typedef {"webtransport" | "websocket"} CarrierKind */

/**
 * One open connection.
 * @typedef {object} Path
 * @property {CarrierKind} carrier
 * @property {(datagram: Uint8Array<ArrayBuffer>) => void} send
 * @property {() => boolean} isBlocked
 */

/**
 * What a join URL answers.
 * @typedef {object} JoinDocument
 * @property {{ url?: string, port?: number, certificate_hashes?: string[] }} [webtransport]
 * @property {string} [websocket]
 */

/**
 * What the worker is told: where to dial, a datagram to send, or that the page has taken a batch.
 * @typedef {{ url: string, options: WebTransportOptions } | Uint8Array | "more" | "close"} WorkerOrder
 */

/**
 * What it tells: that the session has opened, a batch of datagrams, or why the session has ended.
 * @typedef {true | Uint8Array[] | string} WorkerReport
 */

const [OPENING, WEBTRANSPORT, WEBSOCKET, BLOCKED, CLOSED] = [0, 1, 2, 3, 4];
const NAMES = { webtransport: "WebTransport", websocket: "WebSocket" };

const MAX_DATAGRAM_BYTES = 1472;
const MAX_UNREAD_DATAGRAMS = 4096;
const MAX_DOCUMENT_BYTES = 8192;
const DOCUMENT_TIMEOUT_MS = 5000;
const MAX_BUFFERED_BYTES = 16_384;

/** Opens a client's links. */
export class Dialer {
  /**
   * Called from the event loop whenever a link has news.
   * @type {(() => void) | undefined}
   */
  wake;
  /**
   * The one carrier to try, rather than both.
   * @type {CarrierKind | undefined}
   */
  only;
  /** How long WebTransport has to open before a WebSocket is tried beside it. */
  fallbackAfterMs = 1000;
  /** The text of worker.js. */
  workerScript = "";
  /** @type {Link | undefined} */
  #newest;

  /** @returns {CarrierKind | undefined} What the newest link uses, once it has opened. */
  get carrier() {
    return this.#newest?.carrier;
  }

  /** @returns {string | undefined} Why the newest link has not opened, or has closed. */
  get problem() {
    return this.#newest?.problem;
  }

  /**
   * @param {string} url
   * @returns {Link}
   */
  open(url) {
    return (this.#newest = new Link(url, this));
  }
}

export class Link {
  #dialer;
  /** @type {Path | undefined} */
  #path;
  #isClosed = false;
  #isWakeQueued = false;
  /** @type {Uint8Array[]} */
  #unread = [];
  /**
   * What ends each attempt that is under way or has won.
   * @type {Map<CarrierKind, () => void>}
   */
  #attempts = new Map();
  /**
   * What stands against each step so far.
   * @type {Map<string, string>}
   */
  #problems = new Map();
  #fetching = new AbortController();

  /**
   * @param {string} url
   * @param {Dialer} dialer
   */
  constructor(url, dialer) {
    this.#dialer = dialer;
    void this.#dial(url)
      .catch((/** @type {unknown} */ error) => this.#problems.set("the URL", textOf(error)))
      .then(() => {
        // A game that dials again at once must not keep the event loop from running.
        if (!this.#path) setTimeout(this.#end.bind(this));
      });
  }

  /** @returns {CarrierKind | undefined} */
  get carrier() {
    return this.#path?.carrier;
  }

  /** @returns {string | undefined} */
  get problem() {
    return [...this.#problems].map(([step, text]) => `${step}: ${text}`).join("; ") || undefined;
  }

  /** @returns {number} A `LinkState` of links.rs. */
  get state() {
    if (this.#isClosed) return this.#unread.length > 0 ? BLOCKED : CLOSED;
    if (!this.#path) return OPENING;
    if (this.#path.isBlocked()) return BLOCKED;
    return this.#path.carrier === "websocket" ? WEBSOCKET : WEBTRANSPORT;
  }

  /**
   * @param {Uint8Array} buffer
   * @returns {number} The length of the next datagram, or -1.
   */
  receive(buffer) {
    const datagram = this.#unread.shift();
    if (datagram) buffer.set(datagram);
    return datagram?.length ?? -1;
  }

  /**
   * @param {Uint8Array} datagram A view of wasm memory.
   * @returns {void}
   */
  send(datagram) {
    if (!this.#isClosed) this.#path?.send(datagram.slice());
  }

  /** @returns {void} */
  close() {
    this.#isClosed = true;
    this.#fetching.abort();
    for (const end of this.#attempts.values()) end();
    this.#attempts.clear();
  }

  /** @returns {void} */
  #end() {
    this.close();
    this.#notify();
  }

  /**
   * Settles once every attempt has opened or failed.
   * @param {string} text
   * @returns {Promise<void>}
   */
  async #dial(text) {
    if (!text) throw new Error("there is none, as in a redirect without `with_url`");
    const page = /** @type {{ location?: Location }} */ (globalThis).location;
    const base = text.startsWith("/") ? page?.href : undefined;
    const url = URL.canParse(text, base) ? new URL(text, base) : undefined;
    if (!url || !/^(http|ws)s?:$/.test(url.protocol)) {
      throw new Error(`${JSON.stringify(text)} must start with http://, https://, ws:// or wss://`);
    }
    const { only, fallbackAfterMs } = this.#dialer;
    const offer = url.protocol.startsWith("http") ? await this.#fetchDocument(url) : {};
    /** @type {Promise<void> | undefined} */
    let first;
    if (only !== "websocket" && (offer.webtransport ?? only)) {
      first = this.#attempt("webtransport", () => this.#openWebTransport(url, offer));
      await within(fallbackAfterMs, first);
    }
    if (only !== "webtransport") {
      await this.#attempt("websocket", () =>
        this.#openWebSocket(new URL(offer.websocket ?? url, url)),
      );
    }
    await first;
  }

  /**
   * Certificates rotate, so their hashes are fetched at each connect. A server that has only
   * WebSockets need not answer.
   * @param {URL} url
   * @returns {Promise<JoinDocument>}
   */
  async #fetchDocument(url) {
    const step = `GET ${url.origin}${url.pathname}`;
    this.#problems.set(step, "no answer");
    const signal = AbortSignal.any([
      this.#fetching.signal,
      AbortSignal.timeout(DOCUMENT_TIMEOUT_MS),
    ]);
    try {
      const offer = await readDocument(await fetch(url, { cache: "no-store", signal }));
      this.#problems.delete(step);
      return offer;
    } catch (error) {
      if (!signal.aborted) this.#problems.set(step, textOf(error));
      return {};
    }
  }

  /**
   * The first to open becomes the link's path, and ends the other.
   * @param {CarrierKind} carrier
   * @param {() => Promise<Path>} open
   * @returns {Promise<void>}
   */
  async #attempt(carrier, open) {
    if (this.#isDecided()) return;
    this.#problems.set(NAMES[carrier], "no answer");
    try {
      const path = await open();
      if (this.#isDecided()) return;
      this.#path = path;
    } catch (error) {
      if (!this.#isDecided()) this.#problems.set(NAMES[carrier], textOf(error));
      return;
    }
    this.#problems.clear();
    for (const [other, end] of this.#attempts) if (other !== carrier) end();
    this.#notify();
  }

  /** @returns {boolean} */
  #isDecided() {
    return this.#isClosed || this.#path !== undefined;
  }

  /**
   * @param {URL} url
   * @param {JoinDocument} offer
   * @returns {Promise<Path>}
   */
  #openWebTransport(url, { webtransport }) {
    if (!webtransport) throw new Error("the server does not offer it");
    if (typeof WebTransport === "undefined") {
      throw new Error("it is missing here; browsers have it on https:// and localhost pages");
    }
    const hashes = webtransport.certificate_hashes ?? [];
    const serverCertificateHashes = hashes.map((hex) => ({
      algorithm: "sha-256",
      value: Uint8Array.from(hex.match(/../g) ?? [], (pair) => parseInt(pair, 16)),
    }));
    const script = new Blob([this.#dialer.workerScript], { type: "text/javascript" });
    const scriptUrl = URL.createObjectURL(script);
    const worker = new Worker(scriptUrl);
    URL.revokeObjectURL(scriptUrl);
    /** @type {(order: WorkerOrder) => void} */
    const tell = (order) => {
      worker.postMessage(order);
    };
    tell({
      url: webtransport.url ?? `https://${url.hostname}:${String(webtransport.port)}/`,
      options: { requireUnreliable: true, ...(hashes.length > 0 && { serverCertificateHashes }) },
    });
    this.#attempts.set("webtransport", () => {
      tell("close");
    });
    return new Promise((resolve, reject) => {
      worker.onerror = () => {
        worker.terminate();
        reject(new Error("its worker did not start; the page's policy needs `worker-src blob:`"));
      };
      worker.onmessage = (/** @type {MessageEvent<WorkerReport>} */ { data }) => {
        if (data === true) {
          resolve({ carrier: "webtransport", isBlocked: () => false, send: tell });
        } else if (typeof data === "string") {
          reject(new Error(data));
          this.#lose("webtransport", textOf(data));
        } else {
          tell("more");
          for (const datagram of data) this.#take(datagram);
        }
      };
    });
  }

  /**
   * @param {URL} url
   * @returns {Promise<Path>}
   */
  #openWebSocket(url) {
    if (typeof WebSocket === "undefined") {
      throw new Error("it is missing here; use Node 22, or Node 20 with --experimental-websocket");
    }
    url.protocol = url.protocol.replace("http", "ws");
    url.hash = "";
    const socket = new WebSocket(url);
    socket.binaryType = "arraybuffer";
    this.#attempts.set("websocket", () => {
      socket.close();
    });
    socket.onmessage = (/** @type {MessageEvent<unknown>} */ { data }) => {
      // A stream cannot go on after a gap.
      if (!(data instanceof ArrayBuffer)) this.#lose("websocket", "this is no game server");
      else if (!this.#take(new Uint8Array(data))) this.#lose("websocket", "too much is unread");
    };
    return new Promise((resolve, reject) => {
      socket.onopen = () => {
        resolve({
          carrier: "websocket",
          isBlocked: () => socket.bufferedAmount > MAX_BUFFERED_BYTES,
          send: (datagram) => {
            socket.send(datagram);
          },
        });
      };
      // Browsers do not tell a page which of the causes it was.
      socket.onerror = socket.onclose = () => {
        reject(new Error(`${url.origin} is down, has a bad certificate, or refuses this origin`));
        this.#lose("websocket", "");
      };
    });
  }

  /**
   * @param {Uint8Array} datagram
   * @returns {boolean} Whether there was room for it.
   */
  #take(datagram) {
    const fits =
      datagram.length <= MAX_DATAGRAM_BYTES && this.#unread.length < MAX_UNREAD_DATAGRAMS;
    if (fits && !this.#isClosed) {
      this.#unread.push(datagram);
      this.#notify();
    }
    return fits;
  }

  /**
   * Wakes the client once for a whole batch, and outside the call that it may be making.
   * @returns {void}
   */
  #notify() {
    if (this.#isWakeQueued) return;
    this.#isWakeQueued = true;
    queueMicrotask(() => {
      this.#isWakeQueued = false;
      this.#dialer.wake?.();
    });
  }

  /**
   * @param {CarrierKind} carrier
   * @param {string} why
   * @returns {void}
   */
  #lose(carrier, why) {
    if (this.#isClosed || this.carrier !== carrier) return;
    this.#problems.set(NAMES[carrier], why || "the server or the network closed it");
    this.#end();
  }
}

/**
 * @param {Response} response
 * @returns {Promise<JoinDocument>}
 */
async function readDocument(response) {
  const reader = response.body?.getReader();
  const decoder = new TextDecoder();
  let text = "";
  try {
    if (!response.ok) throw new Error(`status ${String(response.status)}`);
    for (let next = await reader?.read(); next?.value; next = await reader?.read()) {
      text += decoder.decode(next.value, { stream: true });
      if (text.length > MAX_DOCUMENT_BYTES) break;
    }
  } finally {
    await reader?.cancel();
  }
  if (text.length > MAX_DOCUMENT_BYTES || !text.trimStart().startsWith("{")) {
    throw new Error("the answer is no join document");
  }
  /** @type {unknown} */
  const offer = JSON.parse(text);
  return /** @type {JoinDocument} */ (offer);
}

/**
 * Settles when `work` does, or after a time.
 * @param {number} ms
 * @param {Promise<void>} work
 * @returns {Promise<void>}
 */
function within(ms, work) {
  return new Promise((resolve) => {
    const timer = setTimeout(resolve, ms);
    void work.then(() => {
      clearTimeout(timer);
      resolve();
    });
  });
}

/**
 * @param {unknown} error
 * @returns {string}
 */
function textOf(error) {
  return (error instanceof Error ? error.message : String(error)).replace(/\.$/, "");
}
