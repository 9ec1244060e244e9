import { homedir } from "node:os";
import { resolve } from "node:path";
import { InvalidArgumentError } from "commander";

/** Every path option needs this, because the private Redis changes the working directory. */
export function parsePath(text: string): string {
  if (text === "") throw new InvalidArgumentError("It is empty.");
  // Unit files, .env files and `--flag=~/x` leave the tilde as it is.
  return resolve(text.replace(/^~(?=\/|$)/, homedir));
}
