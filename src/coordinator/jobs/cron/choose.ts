import { invalid, type Refusal } from "../../refusal.js";
import { readCroner } from "./croner.js";
import { commonMistake, overlongStep } from "./mistakes.js";
import { Pattern } from "./pattern.js";
import { attempt, DIALECTS, READERS, type ReaderName, read, splitFields } from "./readers.js";
import { list, quote } from "./words.js";

interface Reading {
  /** Absent for a reading that only casts doubt on the others. */
  reader?: ReaderName;
  title: string;
  pattern: Pattern;
}

/** Decides who reads an expression. Throws a `Refusal` if it is not valid, or if its meaning is in doubt. */
export function chooseReader(expression: string, dialect?: string): ReaderName {
  const { fields, wrapped } = splitFields(expression);
  const named = DIALECTS.find((name) => name === dialect);
  if (dialect && !named)
    throw invalid(`the dialect ${quote(dialect)} is unknown: use ${list(DIALECTS.map(quote), "or")}`);
  if (named && wrapped) throw invalid("cron(...) is read as AWS EventBridge reads it, so it takes no dialect");
  const only = wrapped ? "aws" : named;
  const readings = readingsOf(fields, only);
  const [first] = readings;
  if (!first) throw notValid(expression, fields, only);
  if (only) return only;
  if (meanings(readings).length > 1) throw ambiguous(expression, fields, readings);
  const renumbered = [...readings, ...withQuartzWeekdays(fields, readings)];
  if (meanings(renumbered).length > 1) throw ambiguous(expression, fields, renumbered);
  const step = overlongStep(fields, first.reader);
  if (step) throw invalid(`the schedule ${quote(expression)} is not valid without a dialect: ${step}`);
  return first.reader;
}

function readingsOf(fields: string[], only?: ReaderName): Required<Reading>[] {
  return (only ? [only] : (Object.keys(READERS) as ReaderName[])).flatMap((reader) => {
    const pattern = read(reader, fields);
    return pattern instanceof Pattern ? { reader, title: READERS[reader].title, pattern } : [];
  });
}

/** Seconds or a `?` may come from someone who counts from Sunday, even where Quartz would want another `?` or field. */
function withQuartzWeekdays(fields: string[], readings: Reading[]): Reading[] {
  if (fields.length === 5 && !fields.includes("?")) return [];
  if (!hasWeekdayNumber(fields) || readings.some(({ reader }) => reader === "quartz" || reader === "aws")) return [];
  const pattern = attempt(() => readCroner(fields, true));
  return pattern instanceof Pattern ? [{ title: "Quartz's weekday numbers", pattern }] : [];
}

const hasWeekdayNumber = (fields: string[]) => /(^|[,-])\d/.test(fields[fields.length > 5 ? 5 : 4] ?? "");

/** Groups the readings that agree. */
function meanings(readings: Reading[]): [Reading, ...Reading[]][] {
  const groups: [Reading, ...Reading[]][] = [];
  for (const reading of readings) {
    const group = groups.find(([{ pattern }]) => pattern.equals(reading.pattern));
    if (group) group.push(reading);
    else groups.push([reading]);
  }
  return groups;
}

function ambiguous(expression: string, fields: string[], readings: Reading[]): Refusal {
  const told = meanings(readings).map(
    (group) => `With ${list(group.map(({ title }) => title))} it runs ${group[0].pattern.describe()}.`,
  );
  const dialects = DIALECTS.filter((dialect) => readings.some(({ reader }) => reader === dialect));
  const aws = readings.some(({ reader }) => reader === "aws");
  const renumbers = readings.some(({ reader }) => !reader || reader === "quartz");
  const fixes = [
    ...(dialects.length ? [`set the dialect to ${list(dialects.map(quote), "or")}`] : []),
    ...(aws ? [`write ${quote(`cron(${fields.join(" ")})`)} for AWS's meaning`] : []),
    ...(renumbers && hasWeekdayNumber(fields) ? ["write weekdays as names, such as MON-FRI"] : []),
  ];
  const fix = fixes.join(", or ") || "write it in the form of one dialect, and name that";
  return invalid(`the schedule ${quote(expression)} is ambiguous. ${told.join(" ")} To choose, ${fix}`);
}

function notValid(expression: string, fields: string[], only?: ReaderName): Refusal {
  const cause = commonMistake(fields) ?? (read(only ?? likelyReader(fields), fields) as Error).message;
  if (!only) return invalid(`the schedule ${quote(expression)} is not valid: ${cause}`);
  const others = readingsOf(fields).filter(({ reader }) => reader !== "croner");
  const hint = others.length ? `. It is valid for ${list(others.map(({ title }) => title))}` : "";
  return invalid(`the schedule ${quote(expression)} is not valid for ${READERS[only].title}: ${cause}${hint}`);
}

/** Whose complaint helps most, when none takes the fields. */
function likelyReader(fields: string[]): ReaderName {
  if (fields.length === 5) return "cron";
  if (fields.length === 7) return "quartz";
  if (fields.length !== 6) return "croner";
  if (fields[2] === "?" || fields[4] === "?") return "aws";
  return fields.includes("?") ? "quartz" : "spring";
}
