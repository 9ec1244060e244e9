// Runs a user's code under a grant, and knows which grants the running code is under.

import { AsyncLocalStorage } from "node:async_hooks";
import { types } from "node:util";
import { InvalidArgumentError } from "./errors.js";
import type { Grant } from "./lease/grant.js";

interface Scope {
  /** Undefined once the code has ended, though what it started may go on. */
  grant: Grant | undefined;
}

const enclosing = new AsyncLocalStorage<Scope[]>();

export async function runUnder<Result>(grant: Grant, task: () => Result | PromiseLike<Result>): Promise<Result> {
  const scope: Scope = { grant };
  grant.scoped = true;
  try {
    return await enclosing.run([...openScopes(), scope], task);
  } finally {
    scope.grant = undefined;
  }
}

/** If so, waiting for that code to end could be waiting for oneself. */
export function isUnder(grants: readonly (Grant | undefined)[]): boolean {
  return openScopes().some(({ grant }) => grants.includes(grant));
}

/** A generator's code runs only as it is iterated, which is after its scope has ended. */
export function checkNotGenerator(what: string, result: unknown): void {
  if (types.isGeneratorObject(result)) {
    throw new InvalidArgumentError(
      `${what} returned a generator, whose code would run only after the lock was released`,
    );
  }
}

function openScopes(): Scope[] {
  return enclosing.getStore()?.filter(({ grant }) => grant) ?? [];
}
