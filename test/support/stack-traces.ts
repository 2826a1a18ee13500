/** Pulumi's SDK takes a stack trace for each of its promises, and under Jest that is most of a test's time. */
export async function withoutStackTraces<T>(work: () => Promise<T>): Promise<T> {
  const { prepareStackTrace, stackTraceLimit } = Error;
  Object.assign(Error, { prepareStackTrace: String, stackTraceLimit: 0 });
  return work().finally(() => Object.assign(Error, { prepareStackTrace, stackTraceLimit }));
}
