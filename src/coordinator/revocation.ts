import type { Caller } from "./calls.js";
import type { RequestState } from "./lock-state.js";
import { checkName } from "./names.js";
import { invalid } from "./refusal.js";
import { fromLua, type LuaList } from "./store.js";

const MOST_TOKENS = 1_000;

/** Resolves with the grants that had these tokens. Naming them makes a retry spare whoever came next. */
export async function revoke(
  caller: Caller,
  namespace: string,
  name: string,
  tokens: bigint[],
): Promise<RequestState[]> {
  requireName(name);
  if (tokens.length < 1 || tokens.length > MOST_TOKENS)
    throw invalid(`give 1 to ${MOST_TOKENS} tokens, not ${tokens.length}`);
  const operation = { operation: "revoke", name, tokens: [...new Set(tokens)].filter(isPossible).map(String) };
  return fromLua((await caller.call<{ revoked: LuaList<RequestState> }>(namespace, "locks", operation)).revoked);
}

export async function isCurrent(caller: Caller, namespace: string, name: string, token: bigint): Promise<boolean> {
  requireName(name);
  if (!isPossible(token)) return false;
  const operation = { operation: "check", name, token: String(token) };
  return (await caller.read<{ current: boolean }>(namespace, "locks", operation))?.current ?? false;
}

function isPossible(token: bigint): boolean {
  return token > 0n && token < 2n ** 53n;
}

function requireName(name: string): void {
  const refusal = checkName(name);
  if (refusal) throw refusal;
}
