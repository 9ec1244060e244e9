import { closeSync, openSync, readdirSync, readSync } from "node:fs";
import { basename, join } from "node:path";
import { StringDecoder } from "node:string_decoder";

/** Every event of a saved history in order of time, each with its `source`. Holds one chunk a file in memory. */
export function* readHistory(directory) {
  const heads = [];
  const advance = (events) => {
    const { value: event } = events.next();
    if (!event) return;
    const later = heads.findIndex((head) => head.event.t > event.t);
    heads.splice(later < 0 ? heads.length : later, 0, { event, events });
  };
  for (const file of readdirSync(directory)) if (file.endsWith(".jsonl")) advance(readEvents(join(directory, file)));
  while (heads.length > 0) {
    const { event, events } = heads.shift();
    yield event;
    advance(events);
  }
}

/** A last line with no end was cut short by a kill, and is dropped. */
function* readEvents(path) {
  const source = basename(path, ".jsonl");
  const file = openSync(path);
  const chunk = Buffer.alloc(32_768);
  const decoder = new StringDecoder();
  let rest = "";
  try {
    for (let size = readSync(file, chunk); size > 0; size = readSync(file, chunk)) {
      const lines = (rest + decoder.write(chunk.subarray(0, size))).split("\n");
      rest = lines.pop();
      for (const line of lines) yield Object.assign(JSON.parse(line), { source });
    }
  } finally {
    closeSync(file);
  }
}
