import type { Grant } from "./lease/grant.js";
import type { AcquireOptions } from "./options.js";

/** What sequences, jobs and elections need of the client that they rest on. */
export interface Locker {
  acquire(name: string, options: AcquireOptions): Promise<Grant>;
}
