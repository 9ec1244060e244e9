import { InvalidArgumentError } from "commander";

export function parseToken(text: string): bigint {
  if (!/^\d{1,18}$/.test(text.trim())) throw new InvalidArgumentError("A token is a whole number, in digits only.");
  return BigInt(text);
}
