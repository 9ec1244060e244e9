// Each view turns the status into elements. Users' text only ever becomes a text node.

const UNPRINTABLE = /[\p{Cc}\p{Bidi_Control}\p{Zl}\p{Zp}]/gu;
const CAUSES = { released: "released", expired: "lease expired", dropped: "holder dropped", revoked: "revoked" };
const SHOWN_HANDOFFS = 8;
const SHOWN_LANES = 6;

function element(tag, className, ...children) {
  const spell = (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;
  const node = Object.assign(document.createElement(tag), { className });
  node.append(...children.map((child) => (child instanceof Node ? child : String(child).replace(UNPRINTABLE, spell))));
  return node;
}

const note = (text) => element("p", "quiet", text);
const lines = (items) => element("div", "", ...items.map((item) => element("div", "", item)));
const tag = (text, tone = "") => element("span", `tag ${tone}`, text);
const code = (text) => element("code", "", text);
const count = (number) => number.toLocaleString("en");
const byName = (a, b) => (a.name < b.name ? -1 : 1);

function table(headings, rows, whenEmpty) {
  if (rows.length === 0) return note(whenEmpty);
  const row = (cell, values) => element("tr", "", ...values.map((value) => element(cell, "", value)));
  return element(
    "table",
    "",
    element("thead", "", row("th", headings)),
    element("tbody", "", ...rows.map((values) => row("td", values))),
  );
}

export function duration(ms) {
  const [size, unit] = [
    [86_400_000, "d"],
    [3_600_000, "h"],
    [60_000, "min"],
    [1_000, "s"],
  ].find(([each]) => ms >= each) ?? [1, "ms"];
  return `${Number((ms / size).toFixed(ms < 10 * size ? 1 : 0))}\u00a0${unit}`;
}

function who({ owner }) {
  return owner ? element("span", "", `${owner.host}:${owner.pid} `, element("span", "quiet", owner.label)) : "unknown";
}

function lockRow({ name, limit, holders, holderCount, queue, waiters }) {
  const kind = limit > 0 ? `limit ${limit}` : holders[0]?.weight > 0 ? "shared" : "";
  const more = (total, shown) =>
    total > shown.length ? [element("span", "quiet", `and ${count(total - shown.length)} more`)] : [];
  const holder = (each) => element("span", "", who(each), ...(each.revoked ? [" ", tag("revoked", "bad")] : []));
  const waiter = (each, index) => element("span", "", `${index + 1}. `, who(each), `, for ${duration(each.ageMs)}`);
  return [
    element("span", "", code(name), ...(kind ? [" ", tag(kind)] : [])),
    lines([...holders.map(holder), ...more(holderCount, holders)]),
    lines(holders.map(({ token }) => code(token))),
    lines(holders.map(({ ageMs }) => duration(ageMs))),
    lines(holders.map(({ timeLeftMs }) => duration(timeLeftMs))),
    lines([...queue.map(waiter), ...more(waiters, queue)]),
  ];
}

/** One lane for each lock, with a mark at each hand-off. */
function timeline(handoffs, now) {
  const span = Math.max(now - handoffs[0].at, 10_000);
  const names = [...new Set(handoffs.map(({ name }) => name).reverse())].slice(0, SHOWN_LANES).sort();
  const mark = ({ at, cause }) => {
    const node = element("i", cause && cause !== "released" ? "bad" : "");
    node.style.right = `${(100 * (now - at)) / span}%`;
    return node;
  };
  const lane = (name) => [
    code(name),
    element("div", "lane", ...handoffs.filter((each) => each.name === name).map(mark)),
  ];
  const axis = element("div", "axis quiet", element("span", "", `${duration(span)} ago`), element("span", "", "now"));
  return element("div", "timeline", ...names.flatMap(lane), element("span", ""), axis);
}

function handoffRow({ at, name, token, waitedMs, heldMs, cause, owner }, now) {
  const before = cause
    ? element(
        "span",
        "",
        tag(CAUSES[cause], cause === "released" ? "" : "bad"),
        heldMs === undefined ? "" : ` after ${duration(heldMs)}`,
      )
    : "";
  return [`${duration(now - at)} ago`, code(name), before, who({ owner }), code(token), duration(waitedMs)];
}

function jobRow({ name, schedule, timeZone, nextAt, workers, current, last }, now) {
  const bar = (run) => Object.assign(element("progress", ""), { max: run.total || 1, value: run.done + run.setAside });
  const progress = (run) =>
    run.sealed
      ? element("span", "", bar(run), ` ${count(run.done)} of ${count(run.total)}`)
      : `listing: ${count(run.total)} so far`;
  const outcome = (run) =>
    element(
      "span",
      "",
      tag(run.state, run.state === "failed" ? "bad" : ""),
      run.setAside ? ` ${count(run.setAside)} set aside` : "",
    );
  const next = nextAt === undefined ? "" : nextAt > now ? `in ${duration(nextAt - now)}` : "due";
  return [
    code(name),
    schedule ? code(`${schedule} ${timeZone}`) : "on demand",
    next,
    workers,
    current ? progress(current) : "",
    last ? outcome(last) : "",
  ];
}

export const views = {
  store: ({ lockCount, leaseCount, lastToken, maxTtlMs }) =>
    Object.entries({
      Locks: count(lockCount),
      Leases: count(leaseCount),
      "Maximum TTL": maxTtlMs ? duration(maxTtlMs) : "–",
      "Last token": lastToken ?? "–",
    }).map(([term, value]) => element("div", "", element("dt", "quiet", term), element("dd", "", value))),

  locks: ({ locks, whole, lockCount }) => [
    table(
      ["Name", "Holder", "Token", "Held for", "Time left", "Queue"],
      locks.sort(byName).map(lockRow),
      whole ? "No lock is held or awaited." : "None in this sample.",
    ),
    ...(whole ? [] : [note(`This is a sample of ${count(lockCount)} locks. "tenure ls PREFIX" searches them all.`)]),
  ],

  handoffs: ({ handoffs, now }) => [
    ...(handoffs.length > 0 ? [timeline(handoffs, now)] : []),
    table(
      ["When", "Lock", "The grant before", "New holder", "Token", "Waited"],
      handoffs
        .slice(-SHOWN_HANDOFFS)
        .reverse()
        .map((each) => handoffRow(each, now)),
      "No lock has passed to a waiter in the last 10 minutes.",
    ),
  ],

  jobs: ({ jobs, moreJobs, now }) => [
    table(
      ["Name", "Schedule", "Next", "Workers", "Now", "Last run"],
      jobs.sort(byName).map((job) => jobRow(job, now)),
      "No job is defined.",
    ),
    ...(moreJobs ? [note('There are more. "tenure jobs" lists them all.')] : []),
  ],

  leases: ({ leases, leaseCount }) => [
    table(
      ["Client", "Lease", "Locks and waits", "TTL", "Time left"],
      leases
        .sort((a, b) => (a.id < b.id ? -1 : 1))
        .map((lease) => [
          who(lease),
          code(lease.id),
          count(lease.requests),
          lease.ttlMs ? duration(lease.ttlMs) : "",
          duration(lease.timeLeftMs),
        ]),
      "No client has a lease.",
    ),
    ...(leaseCount > leases.length ? [note(`These are the nearest to expiry of ${count(leaseCount)}.`)] : []),
  ],
};
