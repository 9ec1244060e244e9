import { createHmac, randomBytes } from "node:crypto";
import { checkNamespace } from "../coordinator/names.js";

/** Each includes those before it. */
export const ROLES = ["read", "lock", "admin"] as const;
export type Role = (typeof ROLES)[number];

const EVERY_NAMESPACE = "*";
const BLINDING = randomBytes(32);

/**
 * Keys are kept and compared only in this form. A caller cannot predict it, so the time that a look-up takes says
 * nothing of how much of a guess was right.
 */
export function fingerprint(key: string): string {
  return createHmac("sha256", BLINDING).update(key).digest("base64");
}

/** Which key has which role in which namespace. */
export class ApiKeys {
  readonly #ranks = new Map<string, Map<string, number>>();

  /** Reads lines of `KEY NAMESPACE ROLE`. An error quotes nothing, since a key may be in any column. */
  constructor(text: string) {
    // More likely a failed `command > file` than a wish to end every stream.
    if (text.trim() === "") throw new Error("it is empty; a file that admits nobody needs at least a # comment");
    if (text.includes("\0")) throw new Error("it is not UTF-8 text; if it is UTF-16, save it as UTF-8");
    for (const [index, line] of text.split(/\r*\n|\r/).entries()) {
      const fields = line.replace(/(^|\s)#.*/s, "").match(/\S+/g);
      const fault = fields && this.#add(fields);
      if (fault) throw new Error(`line ${index + 1}: ${fault}`);
    }
  }

  get size(): number {
    return this.#ranks.size;
  }

  knows(print: string): boolean {
    return this.#ranks.has(print);
  }

  allows(print: string, namespace: string, role: Role): boolean {
    const ranks = this.#ranks.get(print);
    return Math.max(ranks?.get(namespace) ?? -1, ranks?.get(EVERY_NAMESPACE) ?? -1) >= ROLES.indexOf(role);
  }

  /** Returns what is wrong with the line, if anything. */
  #add(fields: string[]): string | undefined {
    if (fields.length !== 3) return `write KEY NAMESPACE ROLE with spaces between: 3 fields, not ${fields.length}`;
    const [key, namespace, role] = fields as [string, string, string];
    if (!/^[\w.~+/=-]{16,512}$/.test(key)) {
      return "the first field is the key: 16 to 512 ASCII letters, digits or any of . _ ~ + / = -, with no quotes";
    }
    const invalid = namespace !== EVERY_NAMESPACE && checkNamespace(namespace);
    if (invalid) return `the second field is * or one namespace, and ${invalid.message}`;
    const rank = ROLES.indexOf(role.toLowerCase() as Role);
    if (rank < 0) return `the third field is the role, one of ${ROLES.join(", ")}`;

    const print = fingerprint(key);
    const ranks = this.#ranks.get(print) ?? new Map<string, number>();
    this.#ranks.set(print, ranks.set(namespace, Math.max(rank, ranks.get(namespace) ?? -1)));
    return undefined;
  }
}
