/** Ctrl-C, and what a service manager sends. */
export const STOP_SIGNALS: readonly NodeJS.Signals[] = ["SIGINT", "SIGTERM"];

/** While the work lasts, such a signal asks it to stop. A second one ends the process, as usual. */
export async function stoppable<T>(
  signals: readonly NodeJS.Signals[],
  work: (stop: AbortSignal) => Promise<T>,
): Promise<T> {
  const controller = new AbortController();
  const abort = (): void => controller.abort();
  for (const signal of signals) process.once(signal, abort);
  try {
    return await work(controller.signal);
  } finally {
    for (const signal of signals) process.off(signal, abort);
  }
}
