import type { Command } from "commander";
import type { Finding } from "../redis/checks.js";
import { Exit } from "./exit.js";
import { printable } from "./printable.js";
import { addRedisFlags, type RedisFlags, redisTarget } from "./redis-flags.js";
import { parseTime } from "./time.js";

const DEFAULT_TTL_MS = 10_000;

interface DoctorOptions extends RedisFlags {
  ttl?: number;
  json?: boolean;
}

export function addDoctor(program: Command): void {
  const command = program.command("doctor").description("check that a Redis is fit for locks, and say how to mend it");
  addRedisFlags(command, "the Redis to check")
    .option("--ttl <time>", "the TTL of the holders that should outlast a failover (default: 10s)", parseTime)
    .option("--json", "print a JSON array")
    .action(async (options: DoctorOptions) => {
      if (!options.redis) command.error("error: give the Redis to check, with --redis or TENURE_REDIS");
      const { examine } = await import("../redis/doctor.js");
      const findings = await examine(await redisTarget(options), options.ttl ?? DEFAULT_TTL_MS);
      console.log((options.json ? [JSON.stringify(findings)] : findings.flatMap(linesOf)).map(printable).join("\n"));
      if (findings.some(({ status }) => status === "fail")) process.exitCode = Exit.unavailable;
    });
}

function linesOf({ status, check, detail, fix }: Finding): string[] {
  return [`${status.padEnd(6)}${check.padEnd(11)}${detail}`, ...(fix ? [`${"".padEnd(17)}fix: ${fix}`] : [])];
}
