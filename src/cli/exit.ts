/** The statuses of sysexits.h, and 1 for a plain no, as from flock or grep. */
export const Exit = { no: 1, usage: 64, unavailable: 69, internal: 70, lockLost: 75, denied: 77 } as const;

/** Ends the command with one line on stderr. */
export class CommandError extends Error {
  constructor(
    message: string,
    readonly status: number,
  ) {
    super(message);
  }
}

/** Runs a step whose errors already name their cause, and gives them an exit status. */
export async function failWith<Result>(status: number, step: () => Result | Promise<Result>): Promise<Result> {
  try {
    return await step();
  } catch (error) {
    throw error instanceof CommandError ? error : new CommandError((error as Error).message, status);
  }
}
