import type { Redis } from "ioredis";
import type { Address, Login } from "../url.js";
import {
  askIdentity,
  confirmPrimary,
  type Identity,
  identityFingerprint,
  type Locator,
  type Primary,
} from "./locator.js";
import { Poller } from "./poller.js";

/** A plain address names whichever server a new connection reaches. An old one may lead to a replaced primary. */
export class SingleLocator implements Locator {
  readonly #poller: Poller<Identity>;

  constructor(address: Address, login: Login, onSettled: () => void) {
    this.#poller = new Poller(address, { login, reconnect: true, ask, fingerprint: identityFingerprint }, onSettled);
  }

  get pending(): boolean {
    return this.#poller.pending;
  }

  primaryOf(): Primary {
    return confirmPrimary(this.#poller.address, this.#poller, 0);
  }

  sampleSlots(): number[] {
    return [0];
  }

  knows(): boolean {
    return true;
  }

  stop(): void {
    this.#poller.stop();
  }
}

async function ask(redis: Redis): Promise<Identity> {
  const identity = await askIdentity(redis);
  const { mode } = identity;
  if (mode !== "standalone") throw new Error(`it runs in ${mode} mode, so use a redis+${mode}:// URL`);
  return identity;
}
