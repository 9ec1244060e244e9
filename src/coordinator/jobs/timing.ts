import { invalid, Refusal } from "../refusal.js";
import { chooseReader } from "./cron/choose.js";
import type { ReaderName } from "./cron/readers.js";
import { quote } from "./cron/words.js";
import { Schedule } from "./schedule.js";
import { checkTimeZone, splitZone } from "./time-zone.js";

const LONGEST_SCHEDULE = 1_000;

/** When a job is due, as it is stored. */
export interface Timing {
  schedule?: string;
  /** As it was given. */
  dialect?: string;
  timeZone: string;
  /** Chosen once, so that a stored schedule keeps its meaning. Absent in one from before dialects. */
  readAs?: ReaderName;
}

/** What is absent keeps its stored value. */
export interface TimingChange {
  schedule?: string;
  dialect?: string;
  timeZone?: string;
  clearSchedule?: boolean;
}

/** Throws a `Refusal` that says what is wrong. What is stored already is not judged again. */
export function changeTiming(stored: Timing | undefined, change: TimingChange): Timing {
  const { schedule: text, dialect, clearSchedule } = change;
  if (text !== undefined && clearSchedule) throw invalid("a definition cannot both give a schedule and clear it");
  if (text === undefined && dialect) throw invalid("a dialect says how to read a schedule, so give one with it");
  if (text && text.length > LONGEST_SCHEDULE) throw invalid(`a schedule has at most ${LONGEST_SCHEDULE} characters`);
  const given = text === undefined ? change : splitZone(text, change.timeZone);
  const { schedule = stored?.schedule, timeZone = stored?.timeZone ?? "UTC" } = given;
  const same = schedule === stored?.schedule && (dialect === undefined || dialect === stored?.dialect);
  if (given.timeZone !== undefined && !(same && timeZone === stored?.timeZone)) checkTimeZone(timeZone);
  if (clearSchedule || schedule === undefined) return { timeZone };
  if (same) return { ...stored, timeZone };
  const readAs = chooseReader(schedule, dialect);
  // One whose years have passed is valid, so that its workers can still start.
  if (new Schedule(schedule, "UTC", readAs).after(-1) === undefined)
    throw invalid(`the schedule ${quote(schedule)} never comes due`);
  return { schedule, dialect, timeZone, readAs };
}

export function scheduleOf({ schedule, timeZone, readAs }: Timing): Schedule | undefined {
  return schedule === undefined ? undefined : new Schedule(schedule, timeZone, readAs ?? "unmarked");
}

/** Why a stored timing would be refused if it were new. */
export function doubtAbout({ schedule, timeZone, readAs }: Timing): string | undefined {
  try {
    checkTimeZone(timeZone);
    if (schedule !== undefined && !readAs) chooseReader(schedule);
    return undefined;
  } catch (error) {
    if (error instanceof Refusal) return error.message;
    throw error;
  }
}
