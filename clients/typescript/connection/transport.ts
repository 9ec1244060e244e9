import type { LeaseRequest, LeaseResponse } from "../../../proto/typescript/gen/tenure/v1/lock.js";
import type { TenureError } from "../errors.js";
import type { AddressBook } from "./addresses.js";

/** What a lease needs of the network. `Endpoints` provides it over gRPC. */
export interface Transport {
  readonly addresses: Pick<AddressBook, "given" | "current" | "lookUp">;
  dial(address: string): Connection;
}

/** A connection to one coordinator, which closes when its last user leaves. */
export interface Connection {
  readonly address: string;
  readonly ageMs: number;
  join(user: object): void;
  leave(user: object): void;
  /** The calls that are open now will not keep the process alive. */
  unref(): void;
  /** `onEnd` is called once, even after a cancel. `ok` says that the coordinator ended the call with that status. */
  openLease(onFrame: (frame: LeaseResponse) => void, onEnd: (error: TenureError, ok: boolean) => void): LeaseCall;
}

export interface LeaseCall {
  write(frame: LeaseRequest): void;
  cancel(): void;
}
