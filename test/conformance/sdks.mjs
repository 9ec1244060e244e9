import { spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { installPrograms } from "../../scripts/system.mjs";
import { ROOT } from "../support/process.mjs";

export const scriptOf = (sdk) => join(ROOT, "clients", sdk, "dev.sh");

/** Each SDK's system programs, as keys of `PROGRAMS`, and the command of each of its drivers. */
export const SDKS = {
  typescript: {
    programs: [],
    drivers: { typescript: [process.execPath, join(import.meta.dirname, "drivers/typescript.mjs")] },
  },
  python: {
    programs: ["python3"],
    drivers: {
      python: [scriptOf("python"), "driver", "sync"],
      "python asyncio": [scriptOf("python"), "driver", "asyncio"],
    },
  },
  go: { programs: ["go"], drivers: { go: [scriptOf("go"), "driver"] } },
  java: { programs: ["mvn"], drivers: { java: [scriptOf("java"), "driver"] } },
};

/** All of them, unless the variable SDKS lists some. */
export function chosenSdks(names = process.env.SDKS?.split(",") ?? Object.keys(SDKS)) {
  const unknown = names.find((name) => !Object.hasOwn(SDKS, name));
  if (unknown !== undefined)
    throw new Error(`there is no SDK "${unknown}": choose from ${Object.keys(SDKS).join(", ")}`);
  return names;
}

export function chosenDrivers() {
  return chosenSdks().flatMap((sdk) => Object.entries(SDKS[sdk].drivers));
}

/** Runs a verb of each SDK's script, having installed its toolchain. Returns the runs that failed. */
export async function runScripts(sdks, verb) {
  const scripted = sdks.filter((sdk) => sdk !== "typescript");
  installPrograms(scripted.flatMap((sdk) => SDKS[sdk].programs));
  const failed = [];
  const run = async (sdk) => {
    console.log(`\n== clients/${sdk}/dev.sh ${verb}`);
    const [status] = await once(spawn(scriptOf(sdk), [verb], { stdio: "inherit" }), "exit");
    if (status !== 0) failed.push(`${sdk} ${verb}`);
  };
  // One SDK's compiler would starve the leases in another's tests.
  if (verb === "check") for (const sdk of scripted) await run(sdk);
  else await Promise.all(scripted.map(run));
  return failed;
}
