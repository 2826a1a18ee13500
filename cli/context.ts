import type { RunControl } from "../operations/runs/follow";
import { StackContext, type StackRequest } from "../operations/stack/context";
import type { Output } from "./output";
import { stoppable } from "./signals";

export interface CommonFlags extends StackRequest {
  readonly stack: string;
  readonly vars: Readonly<Record<string, string>>;
}

/** What a command works with: the stack that its flags name, and the terminal. */
export class Context extends StackContext implements RunControl {
  constructor(
    readonly flags: CommonFlags,
    readonly out: Output,
  ) {
    super(flags, out);
  }

  interruptible<T>(wait: (signal: AbortSignal) => Promise<T>): Promise<T> {
    return stoppable(["SIGINT"], wait);
  }
}
