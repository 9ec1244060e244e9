import { beforeAll, vi } from "vitest";

// Back to vitest's default. The higher limit in the configuration is only the ceiling for a worker's files.
beforeAll(() => vi.setConfig({ maxConcurrency: 5 }));
