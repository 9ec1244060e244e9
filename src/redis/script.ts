import { createHash } from "node:crypto";
import { readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import type { Redis } from "ioredis";
import * as constants from "./constants.js";

const LUA_DIRECTORY = join(dirname(require.resolve("tenure/package.json")), "src/redis/lua");
const RUNTIME = "runtime.lua";

/** The text of each Lua file, by its path within src/redis/lua. */
export function readLua(): Map<string, string> {
  const files = readdirSync(LUA_DIRECTORY, { recursive: true, encoding: "utf8" }).filter((file) =>
    file.endsWith(".lua"),
  );
  return new Map(files.sort().map((file) => [file, readFileSync(join(LUA_DIRECTORY, file), "utf8")]));
}

/** All the Lua modules as the one script that Redis runs. runtime.lua says how they are loaded. */
export class Script {
  readonly #source: string;
  readonly #sha: string;
  /** For each line of the script, its file and line. */
  readonly #origins: string[] = [];

  constructor(files = readLua()) {
    const lines: string[] = [];
    const add = (text: string, file = "") => {
      for (const [index, line] of text.trimEnd().split("\n").entries()) {
        this.#origins[lines.push(line)] = file && `${file}:${index + 1}`;
      }
    };
    const fields = Object.entries({ ...constants }).map(([name, value]) => `${name} = ${JSON.stringify(value)}`);
    add(files.get(RUNTIME) as string, RUNTIME);
    // A chain of tests, since a table would make a closure for every module on every call.
    add(`function find_module(name)\nif name == 'constants' then return function() return { ${fields} } end end`);
    for (const [file, text] of files) {
      if (file === RUNTIME) continue;
      add(`if name == '${file.replace(/\.lua$/, "").replaceAll("/", ".")}' then return function(...)`);
      add(text, file);
      add("end end");
    }
    add("error('there is no module ' .. name)\nend\nreturn start()");
    this.#source = lines.join("\n");
    this.#sha = createHash("sha1").update(this.#source).digest("hex");
  }

  async run(redis: Redis, namespace: string, input: string | string[]): Promise<unknown> {
    const args = [metaKey(namespace), `tenure:{${namespace}}:absent`].concat(input);
    try {
      return await redis.evalsha(this.#sha, 2, ...args);
    } catch (error) {
      if (!(error as Error).message.startsWith("NOSCRIPT")) throw error;
      return await redis.eval(this.#source, 2, ...args);
    }
  }

  /** Undefined for a line that comes from no file. */
  originOf(line: number): string | undefined {
    return this.#origins[line] || undefined;
  }
}

export function metaKey(namespace: string): string {
  return `tenure:{${namespace}}:meta`;
}
