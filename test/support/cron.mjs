import fc from "fast-check";

const MONTHS = "JAN FEB MAR APR MAY JUN JUL AUG SEP OCT NOV DEC".split(" ");
const WEEKDAYS = "SUN MON TUE WED THU FRI SAT".split(" ");

const often = (weight, arbitrary) => ({ weight, arbitrary });
const number = (min, max) => fc.integer({ min, max }).map(String);
const text = (...parts) =>
  fc.tuple(...parts.map((part) => (typeof part === "string" ? fc.constant(part) : part))).map((all) => all.join(""));
const listOf = (term) => fc.oneof(often(3, term), often(1, text(term, ",", term)));

function term(min, max, names = []) {
  const value = names.length ? fc.oneof(number(min, max), fc.constantFrom(...names)) : number(min, max);
  const pair = fc.tuple(value, value);
  const ordered = pair.map((ends) => ends.sort((a, b) => a - b || names.indexOf(a) - names.indexOf(b)));
  const range = fc.oneof(often(4, ordered), often(1, pair)).map((ends) => ends.join("-"));
  const stepped = text(fc.oneof(fc.constant("*"), value, range), "/", number(1, Math.min(max, 20)));
  return fc.oneof(often(15, value), often(6, range), often(6, stepped), often(1, number(max, max + 1)));
}

const field = (member) => fc.oneof(often(1, fc.constant("*")), often(2, listOf(member)));
const weekday = fc.oneof(number(0, 7), fc.constantFrom(...WEEKDAYS));
const [minutes, hours, months] = [field(term(0, 59)), field(term(0, 23)), field(term(1, 12, MONTHS))];
const days = fc.oneof(
  often(4, field(term(1, 31))),
  often(2, listOf(fc.oneof(fc.constant("L"), text("L-", number(1, 27)), number(1, 31)))),
  often(1, fc.oneof(fc.constant("LW"), text(number(1, 31), "W"), text("L-", number(1, 20), "W"))),
);
const weekdays = fc.oneof(
  often(2, field(term(0, 7, WEEKDAYS))),
  often(1, listOf(fc.oneof(fc.constant("L"), text(weekday, "L"), text(weekday, "#", number(1, 5)), weekday))),
);
const any = fc.constantFrom("?", "?", "?", "*");
const dates = fc.oneof(
  often(3, text(days, " ", months, " ", any)),
  often(3, text(any, " ", months, " ", weekdays)),
  often(1, text(days, " ", months, " ", weekdays)),
);
const six = text(fc.oneof(fc.constant("0"), minutes), " ", minutes, " ", hours, " ", dates);

const FORMS = {
  cron: text(minutes, " ", hours, " ", field(term(1, 31)), " ", months, " ", field(term(0, 7, WEEKDAYS))),
  spring: six,
  quartz: fc.oneof(often(2, six), often(1, text(six, " ", field(term(2026, 2040))))),
};

/** Seeded expressions in a dialect's form. Some are not valid. */
export function expressions(dialect, count) {
  return fc.sample(FORMS[dialect], { seed: 2027, numRuns: count, unbiased: true });
}

/** A schedule's next times, up to `count` of them. */
export function timesOf(schedule, from, count) {
  const times = [];
  for (let time = schedule.after(from); time !== undefined && times.length < count; time = schedule.after(time)) {
    times.push(time);
  }
  return times;
}
