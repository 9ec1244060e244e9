import { readFile } from "node:fs/promises";
import { setTimeout as sleep } from "node:timers/promises";
import type { Log } from "../telemetry/log.js";

const POLL_MS = 250;

export interface Reloadable {
  /** For messages, such as "the API keys". */
  subject: string;
  paths: string[];
  /** Puts the files' texts in force, or throws and changes nothing. Returns facts for the log. */
  apply(texts: string[]): object;
}

/**
 * Loads files, or rejects, and then follows their changes for the life of the process.
 *
 * It reads by path on a timer, because file events miss a swap of a symlink further up, and network file systems.
 */
export async function loadAndFollow(files: Reloadable, log: Log): Promise<void> {
  const { facts, reading } = await load(files);
  log.debug(facts, `loaded ${files.subject}`);
  void follow(files, JSON.stringify(reading), log);
}

/** Loads files once, or rejects. */
export async function load(files: Reloadable): Promise<{ facts: object; reading: Reading }> {
  const reading = await read(files.paths);
  try {
    return { facts: apply(files, reading), reading };
  } catch (error) {
    throw new Error(`cannot load ${files.subject}: ${(error as Error).message}`);
  }
}

async function follow(files: Reloadable, handled: string, log: Log): Promise<never> {
  for (let previous = handled; ; ) {
    await sleep(POLL_MS, undefined, { ref: false });
    const reading = await read(files.paths);
    const current = JSON.stringify(reading);
    // A file that is still being written can be valid and yet lack its last lines.
    const settled = current === previous;
    previous = current;
    if (!settled || current === handled) continue;
    handled = current;
    try {
      log.info(apply(files, reading), `reloaded ${files.subject}`);
    } catch (error) {
      log.error(
        { cause: (error as Error).message },
        `cannot reload ${files.subject}; the last good ones stay in force`,
      );
    }
  }
}

type Reading = { texts: string[] } | { failure: string };

async function read(paths: string[]): Promise<Reading> {
  const texts = [];
  for (const path of paths) {
    try {
      texts.push(new TextDecoder().decode(await readFile(path)));
    } catch (error) {
      return { failure: `${path}: ${(error as Error).message.replace(/, \w+( '.*')?$/s, "")}` };
    }
  }
  return { texts };
}

function apply(files: Reloadable, reading: Reading): object {
  if ("failure" in reading) throw new Error(reading.failure);
  return files.apply(reading.texts);
}
