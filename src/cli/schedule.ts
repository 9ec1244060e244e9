import type { Command } from "commander";
import { Refusal } from "../coordinator/refusal.js";
import { CommandError, Exit } from "./exit.js";
import { printable } from "./printable.js";
import { asTable } from "./table.js";

const COUNT = 10;

export function addSchedule(program: Command): void {
  program
    .command("schedule")
    .description("print the next times of a job's schedule, with no server")
    .argument("<expression>", "a cron expression, in quotes")
    .option("--time-zone <zone>", "an IANA name (default: UTC)")
    .option("--dialect <name>", "cron, spring or quartz")
    .allowExcessArguments()
    .action(async (schedule: string, options: { timeZone?: string; dialect?: string }, { args }: Command) => {
      if (args.length > 1) {
        const cause = `the schedule came as ${args.length} arguments, since the shell splits it and takes * for file names`;
        throw new CommandError(`${cause}: put it in quotes, as in tenure schedule '0 9 * * *'`, Exit.usage);
      }
      // Loaded here, so that other commands do not pay for it.
      const { changeTiming, scheduleOf } = await import("../coordinator/jobs/timing.js");
      try {
        const timing = changeTiming(undefined, { schedule, ...options });
        print(scheduleOf(timing)?.after, timing.timeZone);
      } catch (error) {
        throw error instanceof Refusal ? new CommandError(printable(error.message), Exit.usage) : error;
      }
    });
}

function print(after: ((time: number) => number | undefined) | undefined, timeZone: string): void {
  const times: number[] = [];
  for (let time = after?.(Date.now()); time !== undefined && times.length < COUNT; time = after?.(time))
    times.push(time);
  if (times.length === 0) throw new CommandError("all the times of this schedule have passed", Exit.no);
  const weekday = new Intl.DateTimeFormat("en", { timeZone, weekday: "short" });
  // Swedish dates are written as ISO 8601 has them.
  const clock = new Intl.DateTimeFormat("sv", { timeZone, dateStyle: "short", timeStyle: "medium" });
  const row = (time: number) => [
    new Date(time).toISOString().replace(".000", ""),
    `${weekday.format(time)} ${clock.format(time)}`,
  ];
  console.log(asTable(["TIME", `IN ${timeZone}`], times.map(row)));
}
