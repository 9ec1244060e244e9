import type { Redis } from "ioredis";
import { type Address, describeAddress, type Login, type Topology } from "../url.js";
import {
  askIdentity,
  confirmPrimary,
  type Identity,
  identityGist,
  type Locator,
  majorityOf,
  majoritySince,
  type Primary,
} from "./locator.js";
import { Panel } from "./poller.js";

interface SentinelView {
  id: string;
  primary: Address;
  /** Rises with each failover. One can name a former primary again that never learnt it had been replaced. */
  naming: number;
  quorum: number;
  peers: { id: string; address: Address }[];
}

/**
 * The primary is whom a majority of all known Sentinels name, reachable or not. One Sentinel's word is not enough, nor
 * the server's own: while a failover stalls, two servers can take writes.
 */
export class SentinelLocator implements Locator {
  readonly #sentinels: Panel<SentinelView>;
  readonly #servers: Panel<Identity>;
  /** How many there were at the last majority, so that a lone Sentinel which has been reset cannot make one. */
  #electorate = 0;

  constructor(
    private readonly topology: Topology & { kind: "sentinel" },
    login: Login,
    onSettled: () => void,
  ) {
    const question = { login: topology.login, ask: (redis: Redis) => askSentinel(redis, topology.name), gist };
    this.#servers = new Panel({ login, ask: askIdentity, gist: identityGist }, onSettled);
    this.#sentinels = new Panel(question, () => {
      this.#discover();
      onSettled();
    });
    this.#sentinels.seat(topology.seeds);
  }

  get pending(): boolean {
    return this.#sentinels.pending || this.#servers.pending;
  }

  primaryOf(): Primary {
    const views = this.#sentinels.fresh;
    const ids = new Set(views.flatMap(({ answer }) => [answer.id, ...answer.peers.map((peer) => peer.id)]));
    // A Sentinel that has yet to meet its peers still shows, by its quorum, that it has some.
    const known = Math.max(ids.size, ...views.map(({ answer }) => answer.quorum));
    const electorate = Math.max(known, this.#electorate);
    for (const { answer } of views) {
      const votes = views.filter((view) => gist(view.answer) === gist(answer));
      const since = majoritySince(votes, majorityOf(electorate));
      if (since === undefined) continue;
      this.#electorate = known;
      return { ...confirmPrimary(answer.primary, this.#servers.at(answer.primary), since), naming: answer.naming };
    }
    const verdict =
      electorate === 0 ? "no Sentinel answers" : `no majority of the ${electorate} Sentinels names a primary`;
    throw new Error([verdict, ...this.#sentinels.failures].join("; "));
  }

  sampleSlots(): number[] {
    return [0];
  }

  knows(address: Address): boolean {
    return this.#servers.at(address) !== undefined;
  }

  stop(): void {
    this.#sentinels.seat([]);
    this.#servers.seat([]);
  }

  #discover(): void {
    const views = this.#sentinels.fresh.map(({ answer }) => answer);
    if (views.length === 0) return;
    this.#sentinels.seat([...this.topology.seeds, ...views.flatMap(({ peers }) => peers.map((peer) => peer.address))]);
    this.#servers.seat(views.map(({ primary }) => primary));
  }
}

function gist({ primary, naming }: SentinelView): string {
  return `${describeAddress(primary)} ${naming}`;
}

async function askSentinel(redis: Redis, name: string): Promise<SentinelView> {
  try {
    const [id, [host, port], state, peers] = (await Promise.all([
      redis.call("SENTINEL", "MYID"),
      redis.call("SENTINEL", "GET-MASTER-ADDR-BY-NAME", name),
      redis.call("SENTINEL", "MASTER", name),
      redis.call("SENTINEL", "SENTINELS", name),
    ])) as [string, [string, string], string[], string[][]];
    const naming = Number(sentinelField(state, "config-epoch"));
    const quorum = Number(sentinelField(state, "quorum"));
    return { id, primary: { host, port: Number(port) }, naming, quorum, peers: peers.map(toPeer) };
  } catch (error) {
    const { message } = error as Error;
    if (message.startsWith("NOAUTH")) throw new Error("this Sentinel needs ?sentinel_password=... in the URL");
    if (message.includes("No such master")) throw new Error(`this Sentinel knows no primary named "${name}"`);
    if (message.includes("unknown command")) throw new Error("it is not a Sentinel");
    throw error;
  }
}

export function sentinelField(fields: string[], name: string): string {
  return fields[fields.findIndex((field, index) => index % 2 === 0 && field === name) + 1] as string;
}

function toPeer(fields: string[]): SentinelView["peers"][number] {
  const address = { host: sentinelField(fields, "ip"), port: Number(sentinelField(fields, "port")) };
  return { id: sentinelField(fields, "runid"), address };
}
