import type { Redis } from "ioredis";
import { type Address, describeAddress, type Login, type Topology } from "../url.js";
import {
  askIdentity,
  confirmPrimary,
  type Identity,
  identityFingerprint,
  type Locator,
  majorityOf,
  majoritySince,
  type Primary,
} from "./locator.js";
import { type Observation, PollerSet } from "./poller.js";

/** A Sentinel that has been reset meets its peers again within 2 s. */
const SETTLE_MS = 10_000;
const SMALLEST_SET = 3;

interface SentinelView {
  id: string;
  /** Where it was asked. */
  address: Address;
  primary: Address;
  /** Rises with each failover. One can name a former primary again that never learnt it had been replaced. */
  sentinelEpoch: number;
  quorum: number;
  peers: { id: string; address: Address }[];
}

/**
 * The primary is whom a majority of all known Sentinels name, reachable or not. One Sentinel's word is not enough, nor
 * the server's own: while a failover stalls, two servers can take writes.
 */
export class SentinelLocator implements Locator {
  readonly #sentinels: PollerSet<SentinelView>;
  readonly #servers: PollerSet<Identity>;
  /** How many there were at the last majority, so that a lone Sentinel which has been reset cannot make one. */
  #voters = 0;
  /** The fingerprint of what the last majority named. */
  #incumbent = "";
  /** By id, how many Sentinels each one knew when it last answered. */
  readonly #acquaintances = new Map<string, number>();
  /** Since when every Sentinel that any of them knows has answered. */
  #completeSince = Number.POSITIVE_INFINITY;

  constructor(
    private readonly topology: Topology & { kind: "sentinel" },
    login: Login,
    onSettled: () => void,
  ) {
    const ask = (redis: Redis, address: Address) => askSentinel(redis, address, topology.name);
    const question = { login: topology.login, ask, fingerprint };
    this.#servers = new PollerSet({ login, ask: askIdentity, fingerprint: identityFingerprint }, onSettled);
    this.#sentinels = new PollerSet(question, () => {
      this.#discover();
      onSettled();
    });
    this.#sentinels.pollOnly(topology.seeds);
  }

  get pending(): boolean {
    return this.#sentinels.pending || this.#servers.pending;
  }

  primaryOf(): Primary {
    const views = this.#sentinels.fresh;
    const ids = new Set(views.flatMap(({ answer }) => [answer.id, ...answer.peers.map((peer) => peer.id)]));
    // A Sentinel that has yet to meet its peers still shows, by its quorum, that it has some.
    const known = Math.max(ids.size, ...views.map(({ answer }) => answer.quorum));
    const complete = known >= SMALLEST_SET && new Set(views.map(({ answer }) => answer.id)).size === known;
    const now = performance.now();
    this.#completeSince = complete ? Math.min(this.#completeSince, now) : Number.POSITIVE_INFINITY;
    const settled = now - this.#completeSince > SETTLE_MS;
    // No sooner, since one that the reachable Sentinels do not list may still be known to the rest.
    if (settled) for (const id of this.#acquaintances.keys()) if (!ids.has(id)) this.#acquaintances.delete(id);
    const voters = settled ? known : Math.max(known, this.#voters);
    for (const { answer } of views) {
      const choice = fingerprint(answer);
      const votes = views.filter((view) => fingerprint(view.answer) === choice);
      let since = majoritySince(votes, majorityOf(voters));
      if (since !== undefined) this.#incumbent = choice;
      else if (choice === this.#incumbent && this.#wereReplaced(ids, votes)) {
        // Replacing every Sentinel leaves just half of those that are known, until they are reset.
        since = majoritySince(votes, Math.max(SMALLEST_SET, Math.ceil(voters / 2)));
      }
      if (since === undefined) continue;
      this.#voters = known;
      return {
        ...confirmPrimary(answer.primary, this.#servers.at(answer.primary), since),
        sentinelEpoch: answer.sentinelEpoch,
      };
    }
    const advice =
      "if the missing ones have stopped for good, and are not just cut off, run SENTINEL RESET on the rest";
    const verdict =
      views.length === 0 ? "no Sentinel answers" : `no majority of the ${voters} Sentinels names a primary (${advice})`;
    throw new Error([verdict, ...this.#sentinels.failures].join("; "));
  }

  sampleSlots(): number[] {
    return [0];
  }

  knows(address: Address): boolean {
    return this.#servers.at(address) !== undefined;
  }

  stop(): void {
    this.#sentinels.pollOnly([]);
    this.#servers.pollOnly([]);
  }

  /**
   * Whether those that do not vote went while newer ones were joining, and not all at once as in a partition. In case they
   * are only cut off, no group of them may be a majority of the Sentinels that it knew.
   */
  #wereReplaced(ids: Set<string>, votes: Observation<SentinelView>[]): boolean {
    const others = [...ids].filter((id) => !votes.some(({ answer }) => answer.id === id));
    const knownToAll = (id: string) => votes.every(({ answer }) => answer.peers.some((peer) => peer.id === id));
    if (others.length > 0 && others.every(knownToAll)) return false;
    const counts = others.map((id) => this.#acquaintances.get(id) ?? SMALLEST_SET).sort((a, b) => a - b);
    return counts.every((known, index) => index + 1 < majorityOf(known));
  }

  #discover(): void {
    const views = this.#sentinels.fresh.map(({ answer }) => answer);
    if (views.length === 0) return;
    for (const { id, peers, quorum } of views) this.#acquaintances.set(id, Math.max(peers.length + 1, quorum));
    this.#sentinels.pollOnly([
      ...this.topology.seeds,
      // After a reset none lists another, and the seeds may all have been replaced.
      ...views.map(({ address }) => address),
      ...views.flatMap(({ peers }) => peers.map((peer) => peer.address)),
    ]);
    this.#servers.pollOnly(views.map(({ primary }) => primary));
  }
}

function fingerprint({ primary, sentinelEpoch }: SentinelView): string {
  return `${describeAddress(primary)} ${sentinelEpoch}`;
}

async function askSentinel(redis: Redis, address: Address, name: string): Promise<SentinelView> {
  try {
    const [id, [host, port], state, peers] = (await Promise.all([
      redis.call("SENTINEL", "MYID"),
      redis.call("SENTINEL", "GET-MASTER-ADDR-BY-NAME", name),
      redis.call("SENTINEL", "MASTER", name),
      redis.call("SENTINEL", "SENTINELS", name),
    ])) as [string, [string, string], string[], string[][]];
    const sentinelEpoch = Number(sentinelField(state, "config-epoch"));
    const quorum = Number(sentinelField(state, "quorum"));
    return { id, address, primary: { host, port: Number(port) }, sentinelEpoch, quorum, peers: peers.map(toPeer) };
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
