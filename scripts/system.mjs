import { spawnSync } from "node:child_process";
import { isOnPath, PROGRAMS } from "./programs.mjs";

const EXIT_UNAVAILABLE = 69;

const MANAGERS = [
  { name: "apt-get", refresh: ["update", "-q"], install: ["install", "-qy", "--no-install-recommends"] },
  { name: "dnf", install: ["install", "-y"] },
  { name: "apk", install: ["add"] },
  { name: "pacman", install: ["-S", "--needed", "--noconfirm"] },
  { name: "brew", install: ["install"], asUser: true },
];

const isMissing = (program) => !(PROGRAMS[program].isPresent ?? isOnPath)(program);
const packagesFor = (manager, programs) => programs.flatMap((name) => PROGRAMS[name].packages?.[manager] ?? name);

/** Installs those of `programs` that are missing, saying so first. Where it cannot, it says what to run, and exits. */
export function installPrograms(programs) {
  const missing = programs.filter(isMissing);
  if (missing.length === 0) return;
  const manager = MANAGERS.find(({ name }) => isOnPath(name));
  if (!manager) giveUp(missing, "no known package manager is on PATH");

  const needsSudo = !manager.asUser && process.getuid() !== 0;
  const install = [manager.name, ...manager.install, ...packagesFor(manager.name, missing)];
  const shown = `${needsSudo ? "sudo " : ""}${install.join(" ")}`;
  if (needsSudo && !canSudo()) giveUp(missing, "installing needs root", shown);

  console.error(`tenure: ${missing.join(", ")} not found; installing with: ${shown}`);
  // A refresh that fails for an unrelated repository need not stop the install.
  if (manager.refresh) run([manager.name, ...manager.refresh], needsSudo);
  if (!run(install, needsSudo)) giveUp(missing, `${manager.name} failed`, shown);
  const unusable = missing.filter(isMissing);
  if (unusable.length > 0) giveUp(unusable, `what ${manager.name} installed is too old, or not on PATH`);
}

/** Without a terminal, nobody can type a password. */
function canSudo() {
  return isOnPath("sudo") && (process.stdin.isTTY || spawnSync("sudo", ["-n", "true"]).status === 0);
}

function run(command, withSudo) {
  const [file, ...args] = withSudo ? ["sudo", "env", "DEBIAN_FRONTEND=noninteractive", ...command] : command;
  const env = { ...process.env, DEBIAN_FRONTEND: "noninteractive" };
  return spawnSync(file, args, { env, stdio: ["ignore", 2, 2] }).status === 0;
}

function giveUp(programs, cause, command) {
  console.error(`tenure: cannot install ${programs.join(", ")}: ${cause}`);
  if (command) console.error(`  run this, then try again:  ${command}`);
  console.error(`  without root:  conda install -c conda-forge ${packagesFor("conda", programs).join(" ")}`);
  process.exit(EXIT_UNAVAILABLE);
}
