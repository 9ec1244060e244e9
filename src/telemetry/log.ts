import { destination, type Logger, pino, stdTimeFunctions } from "pino";

export type Log = Logger;

export const LOG_LEVELS = ["debug", "info", "warn", "error", "silent"] as const;

/** JSON lines on stderr, so that stdout carries only what scripts wait for. */
export function createLog(level: (typeof LOG_LEVELS)[number]): Log {
  const formatters = { level: (label: string) => ({ level: label }) };
  return pino({ level, formatters, base: undefined, timestamp: stdTimeFunctions.isoTime }, destination(2));
}
