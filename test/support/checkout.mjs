import { execFileSync } from "node:child_process";
import { cpSync, existsSync } from "node:fs";
import { join } from "node:path";
import { ROOT, temporaryDirectory } from "./process.mjs";

/** What a fresh clone would hold if the working tree were committed: no node_modules, and no build. */
export function freshClone() {
  const clone = join(temporaryDirectory(), "checkout");
  const git = (cwd, ...args) => execFileSync("git", args, { cwd, encoding: "utf8" });
  for (const file of git(ROOT, "ls-files", "-z", "--cached", "--others", "--exclude-standard").split("\0")) {
    if (file && existsSync(join(ROOT, file))) cpSync(join(ROOT, file), join(clone, file));
  }
  git(clone, "init", "-q");
  git(clone, "add", "-A");
  const settings = ["user.name=test", "user.email=test@localhost", "commit.gpgsign=false"];
  git(clone, ...settings.flatMap((setting) => ["-c", setting]), "commit", "-qm", "Snapshot");
  return clone;
}
