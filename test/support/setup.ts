// Pulumi's SDK takes a stack trace for each of its promises, and mapping those to the sources takes most of a test's time.
const mapToSources = Error.prepareStackTrace!;
Error.prepareStackTrace = (error, frames) =>
  frames[0]?.getFileName()?.includes("@pulumi") ? String(error) : mapToSources(error, frames);
