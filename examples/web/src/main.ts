/** Arena in the browser: the menu, joining and leaving, and the loop. */

import type { Disconnect } from "sendtable";
import { Client, Say } from "../generated/arena.js";
import { Controls } from "./controls.js";
import { Field } from "./field.js";
import { Game, type Audience, type Scene } from "./game.js";
import { NetGraph } from "./graph.js";
import { showLine, showScene, uncover } from "./hud.js";
import { colourOf, element, setText } from "./page.js";

const query = new URLSearchParams(location.search);
const server = query.get("server") ?? `${location.protocol}//${location.hostname}:27015/`;
const [name, line] = [element("name", HTMLInputElement), element("line", HTMLInputElement)];
const canvas = element("field", HTMLCanvasElement);
const [field, controls, graph] = [new Field(canvas), new Controls(canvas), new NetGraph()];

let client: Client | undefined;
let game: Game | undefined;
let scene: Scene | undefined;

function show(screen: "connecting" | "playing" | "ended", headline = "", detail = ""): void {
  document.body.dataset.screen = screen;
  setText("headline", headline);
  setText("detail", detail);
}

function headlineOf({ reason }: Disconnect): string {
  if (document.body.dataset.screen === "playing") {
    return reason === "remote" || reason === "local" ? "The match is over" : "Connection lost";
  }
  const isUnreachable = reason === "noAnswer" || reason === "carrierClosed";
  return isUnreachable ? "No answer from the server" : "The server turned you away";
}

const audience: Audience = {
  joined() {
    graph.clear();
    show("playing");
  },
  ended(why, failure) {
    game = undefined;
    setText("play", document.body.dataset.screen === "playing" ? "Rejoin" : "Try again");
    show("ended", headlineOf(why), failure ?? (why.words || why.description));
  },
  said: showLine,
  beam(from, to, colour) {
    field.effects.beam(from, to, colourOf(colour));
  },
  burst({ position, colour }, sprite, isOwn) {
    if (sprite === "explosion") field.effects.explosion(position, colourOf(colour));
    else field.effects.sparks(position, "#ffe9a8", 14, 7);
    if (isOwn) field.effects.shake();
  },
};

async function join(): Promise<void> {
  show("connecting", "Connecting…", server);
  try {
    client ??= await Client.create({
      autoReady: false,
      correctionEasingMs: 100,
      timeoutMs: 10_000,
      carrier: (["webtransport", "websocket"] as const).find((it) => it === query.get("carrier")),
    });
  } catch (error) {
    setText("play", "Try again");
    show("ended", "The game did not load", String(error));
    return;
  }
  game = new Game(
    client,
    name.value.trim() || `Pilot ${Math.floor(Math.random() * 90) + 10}`,
    audience,
  );
  client.connect(server, game);
}

function noticeOf({ map, own }: Scene): string {
  if (graph.silenceMs > 1500) return "Waiting for the server…";
  if (!map || !own) return "Loading the map…";
  return own.state.health === 0 ? "Wrecked!" : "";
}

function draw(now: number): void {
  // From a task, so that datagrams still arrive while frames are slow and a key is held.
  setTimeout(() => requestAnimationFrame(draw));
  const frame = client?.beginFrame();
  if (client && frame && game) {
    scene = game.play(frame, (ship) => controls.command(ship, field.toWorld));
    const [stats, carrier] = [client.stats(), client.carrier];
    if (stats && carrier) graph.update(stats, carrier, frame.isStarved, now);
    if (scene.own) uncover(field.toScreen(scene.own.state.position));
    showScene(scene);
    setText("map", client.level?.name ?? "");
    setText("notice", noticeOf(scene));
  }
  field.draw(scene, controls.sticks.values(), now);
}

element("menu", HTMLFormElement).addEventListener("submit", (event) => {
  event.preventDefault();
  if (document.body.dataset.screen !== "connecting") void join();
});
element("say", HTMLFormElement).addEventListener("submit", (event) => {
  event.preventDefault();
  if (line.value.trim() && client?.isConnected) client.send(Say, { text: line.value });
  line.value = "";
  line.blur();
});
addEventListener("keydown", (event) => {
  if (event.key === "Escape") line.blur();
  if (
    event.key === "Enter" &&
    document.body.dataset.screen === "playing" &&
    event.target !== line
  ) {
    event.preventDefault();
    line.focus();
  }
});
addEventListener("pagehide", () => client?.disconnect("the page was closed"));
requestAnimationFrame(draw);
