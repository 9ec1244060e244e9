import { invalid } from "../refusal.js";
import { list, quote } from "./cron/words.js";

/** The IANA names of three letters that mean what people take them to. */
const SHORT_NAMES = new Set(["UTC", "UCT", "GMT", "CET", "EET", "MET", "WET", "HST", "PRC", "ROC", "ROK"]);

/** What people mean by an abbreviation. */
const PLACES: [RegExp, ...string[]][] = [
  [/^BST$/, "Europe/London", "Asia/Dhaka"],
  [/^IST$/, "Asia/Kolkata", "Europe/Dublin", "Asia/Jerusalem"],
  [/^E[SD]?T$/, "America/New_York"],
  [/^C[SD]?T$/, "America/Chicago", "Asia/Shanghai"],
  [/^M[SD]?T$/, "America/Denver", "America/Phoenix"],
  [/^P[SD]?T$/, "America/Los_Angeles"],
  [/^A[SD]T$/, "America/Halifax", "Asia/Riyadh"],
  [/^N[SD]T$/, "America/St_Johns"],
  [/^AE[SD]?T$/, "Australia/Sydney", "Australia/Brisbane"],
  [/^ART$/, "America/Argentina/Buenos_Aires"],
  [/^JST$/, "Asia/Tokyo"],
  [/^KST$/, "Asia/Seoul"],
  [/^Z$/, "UTC"],
];

/** Throws a `Refusal` for a zone that is unknown, or that may not be the one meant. */
export function checkTimeZone(timeZone: string): void {
  const [name, zone] = [timeZone.toUpperCase(), resolve(timeZone)];
  const [, ...places] = PLACES.find(([abbreviation]) => abbreviation.test(name)) ?? [];
  const refuse = (why: string) =>
    invalid(
      `the time zone ${quote(timeZone)} ${why}: use an IANA name, such as ${list(places, "or") || "Europe/Paris"}`,
    );
  const [, sign, hours] = /^ETC\/GMT([+-])([1-9]\d?)$/.exec(name) ?? [];
  if (zone && sign) throw refuse(`has its sign inverted, and means UTC${sign === "+" ? "-" : "+"}${hours}`);
  if (zone !== "UTC" && /^(UTC?|GMT)?[+-]\d/.test(name))
    throw refuse("is an offset, whose sign systems read in opposite ways and which ignores summer time");
  if (places.length || (zone && /^[A-Z]{3}$|^SYSTEMV\//.test(name) && !SHORT_NAMES.has(name)))
    throw refuse("is an abbreviation, which can stand for another place or ignore summer time");
  if (!zone) throw refuse("is unknown");
}

/** Takes a `CRON_TZ=` or `TZ=` off the front of a schedule. */
export function splitZone(text: string, given: string | undefined): { schedule: string; timeZone?: string } {
  const [prefix, , zone = ""] = /^\s*(?:CRON_)?TZ=(["']?)(\S*?)\1(?:\s+|$)/.exec(text) ?? [];
  if (!prefix) return { schedule: text, timeZone: given };
  checkTimeZone(zone);
  if (given !== undefined && resolve(given) !== resolve(zone))
    throw invalid(`the schedule names the time zone ${quote(zone)}, which conflicts with ${quote(given)}: give one`);
  return { schedule: text.slice(prefix.length), timeZone: given ?? zone };
}

function resolve(timeZone: string): string | undefined {
  try {
    return new Intl.DateTimeFormat("en", { timeZone }).resolvedOptions().timeZone;
  } catch {
    return undefined;
  }
}
