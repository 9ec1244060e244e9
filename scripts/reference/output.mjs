import { execFileSync } from "node:child_process";
import { ROOT } from "../checkout.mjs";

/** Throws if the command fails. */
export const outputOf = (command, args, options) =>
  execFileSync(command, args, { cwd: ROOT, encoding: "utf8", maxBuffer: 2 ** 26, ...options });
