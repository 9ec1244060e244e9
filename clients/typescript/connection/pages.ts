/** Each entry of a paged list, once: Redis can return one twice while its table grows or shrinks. */
export async function* listed<Entry extends { name: string }>(
  readPage: (pageToken: string) => Promise<[entries: Entry[], nextPageToken: string]>,
): AsyncGenerator<Entry> {
  const seen = new Set<string>();
  let pageToken = "";
  do {
    const [entries, next] = await readPage(pageToken);
    for (const entry of entries) if (seen.size < seen.add(entry.name).size) yield entry;
    pageToken = next;
  } while (pageToken);
}
