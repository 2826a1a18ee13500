/** Pulumi's SDK takes a stack trace for each of its promises, and Jest's mapping of them takes most of a test's time. */
export async function withoutStackTraces<T>(work: () => Promise<T>): Promise<T> {
  const { prepareStackTrace } = Error;
  Error.prepareStackTrace = String;
  return work().finally(() => (Error.prepareStackTrace = prepareStackTrace));
}
