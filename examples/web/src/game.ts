/** One session's game: the map download, prediction, effects and chat. It draws nothing. */

import type { Disconnect, EntityEvent, EntityId, EntityState, Frame, Level } from "sendtable";
import type { SpawnGuess, TransferEvent, Vec2 } from "sendtable";
import { FetchMap, Join, Pickup, Rocket, Ship, Sprites } from "../generated/arena.js";
import type {
  Burst,
  Client,
  ClientHandler,
  Command,
  Frag,
  Said,
  Shot,
} from "../generated/arena.js";
import { along, ArenaMap, MAX_FILE_BYTES } from "./map.js";
import * as rules from "./rules.js";

/** What is on screen in one frame. */
export interface Scene {
  map: ArenaMap | undefined;
  /** The player's ship, predicted: ahead of the server. */
  own: EntityState<Ship> | undefined;
  /** The rest, interpolated: a little behind the newest snapshot. */
  others: EntityState<Ship>[];
  pickups: { position: Vec2; sprite: string | undefined }[];
  rockets: Rocket[];
}

/** What the game tells the page. */
export interface Audience {
  joined(): void;
  /** `failure` says why the client itself gave up, if it did. */
  ended(why: Disconnect, failure: string | undefined): void;
  said(line: Said): void;
  beam(from: Vec2, to: Vec2, colour: number): void;
  burst(ship: Ship, sprite: string | undefined, isOwn: boolean): void;
}

/** One of the player's rockets, which flies from the frame of its command. */
interface OwnRocket {
  guess: SpawnGuess;
  /** The server's rocket, once it has said which. It is a round trip behind, and is not drawn. */
  entity?: EntityId;
  state: Rocket;
  isFlying: boolean;
}

export class Game implements ClientHandler {
  readonly #client: Client;
  readonly #name: string;
  readonly #audience: Audience;
  #map: ArenaMap | undefined;
  #rockets: OwnRocket[] = [];
  #failure: string | undefined;

  constructor(client: Client, name: string, audience: Audience) {
    this.#client = client;
    this.#name = name;
    this.#audience = audience;
  }

  /** Sends the commands that are due, and returns what to draw. */
  play({ ticksDue, tickFraction }: Frame, pilot: (ship: Ship | undefined) => Command): Scene {
    const [client, map] = [this.#client, this.#map];
    const [id] = client.owned(Ship);
    const others = client.interpolatedAll(Ship).filter((ship) => ship.id !== id);
    const scene: Scene = { map, own: undefined, others, pickups: [], rockets: [] };
    if (!map || !client.isConnected) return scene;
    const step = (ship: Ship, command: Command): rules.Fired =>
      rules.step(client, ship, command, map);

    for (let tick = 0; tick < ticksDue; tick++) {
      // This starts from the server's newest word and replays the commands that it has not taken
      // yet, so it is the reconciliation too.
      const ship = id === undefined ? undefined : client.predict(Ship, id, step);
      const command = client.inputAsReceived(pilot(ship));
      const number = client.sendInput(command);
      for (const own of this.#rockets) own.isFlying &&= rules.fly(own.state, map);
      if (!ship || id === undefined) continue;
      // The command takes effect here at once, a round trip before the server confirms it.
      const { shot, rocket } = step(ship, command);
      if (rocket !== null) {
        const state = { by: id, position: ship.position, heading: rocket };
        this.#rockets.push({ guess: client.predictSpawn(number), state, isFlying: true });
      }
      if (shot !== null) {
        const targets = others.map(({ state }) => state);
        this.#audience.beam(
          ship.position,
          rules.trace(ship.position, shot, targets, map),
          ship.colour,
        );
      }
    }

    const state = id === undefined ? undefined : client.predictBlended(Ship, id, step);
    scene.own = state && id !== undefined ? { id, state } : undefined;
    for (const { state } of client.interpolatedAll(Pickup)) {
      scene.pickups.push({ position: state.position, sprite: client.text(Sprites, state.sprite) });
    }
    for (const { id, state } of client.interpolatedAll(Rocket)) {
      if (!this.#rockets.some(({ entity }) => entity === id)) scene.rockets.push(state);
    }
    for (const { state } of this.#rockets.filter(({ isFlying }) => isFlying)) {
      const position = along(state.position, state.heading, tickFraction * rules.ROCKET_SPEED);
      scene.rockets.push({ ...state, position });
    }
    return scene;
  }

  connected(): void {
    if (this.#client.isConnected) this.#client.send(Join, { name: this.#name });
    this.#audience.joined();
  }

  disconnected(why: Disconnect): void {
    this.#audience.ended(why, this.#failure);
  }

  levelStarted({ name }: Level): void {
    this.#map = undefined;
    if (this.#client.isConnected) this.#client.send(FetchMap, { name });
  }

  transferEvent(event: TransferEvent): void {
    if (event.change !== "offered") return;
    const level = this.#client.level;
    if (level?.name === event.name) void this.#load(event, level);
    else this.#client.cancelTransfer(event.id, "that is not the map I need");
  }

  spawnResolved({ input, index }: SpawnGuess, entity: EntityId | undefined): void {
    const own = this.#rockets.find(({ guess }) => guess.input === input && guess.index === index);
    if (own && entity !== undefined) own.entity = entity;
    // With no entity the guess was wrong, as when the ship had just been wrecked.
    else this.#rockets = this.#rockets.filter((rocket) => rocket !== own);
  }

  entityEvent(event: EntityEvent): void {
    if (event.change === "despawned") {
      this.#rockets = this.#rockets.filter(({ entity }) => entity !== event.id);
    }
  }

  onShot({ by, to }: Shot): void {
    // The player's own shots were shown when they were predicted.
    const ship = this.#client.owns(by) ? undefined : this.#client.interpolated(Ship, by);
    if (ship) this.#audience.beam(ship.position, to, ship.colour);
  }

  onBurst({ on, sprite }: Burst): void {
    const isOwn = this.#client.owns(on);
    const ship = isOwn ? this.#client.get(Ship, on) : this.#client.interpolated(Ship, on);
    if (ship) this.#audience.burst(ship, this.#client.text(Sprites, sprite), isOwn);
  }

  onFrag({ by, victim }: Frag): void {
    const [winner, loser] = [this.#client.get(Ship, by), this.#client.get(Ship, victim)];
    if (winner && loser) this.onSaid({ name: null, text: `${winner.name} wrecked ${loser.name}` });
  }

  onSaid(line: Said): void {
    this.#audience.said(line);
  }

  /** Entities are of no use without the map, so the client says itself when it is ready. */
  async #load({ id }: TransferEvent, level: Level): Promise<void> {
    const client = this.#client;
    const isCurrent = (): boolean => client.isConnected && client.level?.number === level.number;
    try {
      const map = new ArenaMap(await client.download(id, MAX_FILE_BYTES));
      if (!isCurrent()) return;
      this.#map = map;
      client.ready();
    } catch (error) {
      if (!isCurrent()) return;
      this.#failure = `the server's map is unusable (${String(error)})`;
      client.disconnect(this.#failure);
    }
  }
}
