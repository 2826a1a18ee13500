/** Hears what an operation has to say while it works. */
export interface Reporter {
  /** A step that is worth a line in a log. */
  progress(text: string): void;
  /** What is going on just now. */
  activity(text: string): void;
  warn(text: string): void;
}

/** Passes on only the warnings, since those may be about the rows. */
export const QUIET: Reporter = {
  progress: () => undefined,
  activity: () => undefined,
  warn: (text) => process.emitWarning(text),
};
