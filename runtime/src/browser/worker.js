// The worker that holds a WebTransport session for link.js. It travels as text inside the wasm file,
// where no bundler rewrites it, so it can import nothing.
//
// Each datagram is a task. While a page draws slowly and the player presses keys, Chromium runs only
// a few tasks between frames, and the rest fall seconds behind. So the page gets datagrams in
// batches, with only one on its way at a time.

/** @import { WorkerOrder, WorkerReport } from "./link.js" */

// With more, the browser's own queue adds up to a second of delay on a lossy link.
const MAX_UNRESOLVED_WRITES = 8;
// Beyond these the oldest are dropped, which the session takes for loss.
const [MAX_UNSENT, MAX_BATCH] = [16, 1024];
/** @type {[Uint8Array[], Uint8Array[]]} */
const [unsent, batch] = [[], []];
/** @type {WebTransport | undefined} */
let session;
/** @type {WritableStreamDefaultWriter | undefined} */
let writer;
let [unresolved, isPageReady] = [0, true];

/** @type {(report: WorkerReport) => void} */
const report = postMessage;

/** @returns {void} */
function pump() {
  while (writer && unsent.length > 0 && unresolved < MAX_UNRESOLVED_WRITES) {
    unresolved++;
    writer.write(unsent.shift()).then(resolved, resolved);
  }
  if (isPageReady && batch.length > 0) {
    isPageReady = false;
    report(batch.splice(0));
  }
}

/** @returns {void} */
function resolved() {
  unresolved--;
  pump();
}

/**
 * @param {string} url
 * @param {WebTransportOptions} options
 * @returns {Promise<string>} Why it has ended.
 */
async function run(url, options) {
  session = new WebTransport(url, options);
  session.closed.catch(() => undefined);
  await session.ready;
  // Safari has only the first of these.
  const datagrams = /** @type {{ createWritable?: () => WritableStream }} */ (session.datagrams);
  writer = (datagrams.createWritable?.() ?? session.datagrams.writable).getWriter();
  report(true);
  const reader = /** @type {ReadableStream<Uint8Array>} */ (session.datagrams.readable).getReader();
  for (let next = await reader.read(); !next.done; next = await reader.read()) {
    if (batch.push(next.value) > MAX_BATCH) batch.shift();
    pump();
  }
  return (await session.closed).reason ?? "";
}

onmessage = (/** @type {MessageEvent<WorkerOrder>} */ { data }) => {
  if (data === "more") {
    isPageReady = true;
  } else if (data === "close") {
    session?.close();
  } else if (data instanceof Uint8Array) {
    if (unsent.push(data) > MAX_UNSENT) unsent.shift();
  } else {
    void run(data.url, data.options)
      .catch((/** @type {unknown} */ error) => (error instanceof Error ? error.message : ""))
      .then((why) => {
        report(batch);
        report(why);
        close();
      });
  }
  pump();
};
