// Writes each script as Redis receives it. The source files are fragments that share locals, so none lints alone.
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { scripts } from "../dist/src/redis/scripts.js";

const directory = process.argv[2];
mkdirSync(directory, { recursive: true });
for (const [name, { source }] of Object.entries(scripts)) writeFileSync(join(directory, `${name}.lua`), source);
