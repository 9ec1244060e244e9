import { checkNamespace } from "../coordinator/names.js";
import { Refusal } from "../coordinator/refusal.js";
import { type ApiKeys, fingerprint, type Role } from "./keys.js";

export interface Attempt {
  /** The value of the `authorization` header. */
  authorization: string | undefined;
  namespace: string;
  role: Role;
}

/** Decides who may do what, for any transport. With no keys, everyone may do everything. */
export class Gate {
  #keys: ApiKeys | undefined;
  readonly #watched = new Map<Attempt, (refusal: Refusal) => void>();

  /** Puts new keys in force, and revokes what they no longer allow. */
  setKeys(keys: ApiKeys): void {
    this.#keys = keys;
    for (const [attempt, revoke] of this.#watched) {
      const refusal = this.check(attempt);
      if (!refusal) continue;
      this.#watched.delete(attempt);
      revoke(new Refusal(refusal.reason, `access was withdrawn: ${refusal.message}`));
    }
  }

  check({ authorization, namespace, role }: Attempt): Refusal | undefined {
    if (!this.#keys) return undefined;
    if (authorization === undefined) return new Refusal("UNAUTHENTICATED", "this coordinator needs an API key");
    const key = /^Bearer +(\S+) *$/i.exec(authorization)?.[1];
    if (!key) return new Refusal("UNAUTHENTICATED", 'the authorization header must be "Bearer", a space and the key');
    const print = fingerprint(key);
    if (!this.#keys.knows(print)) return new Refusal("UNAUTHENTICATED", "the API key is unknown");
    if (this.#keys.allows(print, namespace, role)) return undefined;
    return (
      checkNamespace(namespace) ??
      new Refusal("PERMISSION_DENIED", `the API key lacks the ${role} role in the namespace "${namespace}"`)
    );
  }

  /** For an allowed call that stays open. Returns what to call when it ends. */
  watch(attempt: Attempt, revoke: (refusal: Refusal) => void): () => void {
    this.#watched.set(attempt, revoke);
    return () => void this.#watched.delete(attempt);
  }
}
