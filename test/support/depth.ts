// `npm test` has to end in minutes on two cores, so it takes a fixed sample of what only varies another test.
// `npm run test:full` takes all.
export const IS_FULL = Boolean(process.env.DV_TEST_FULL);

/** A test that only the full run has. */
export const inFullRun = IS_FULL ? test : test.skip;

/** All the cases in the full run, and otherwise one in `step`, from the one at `first`. */
export function sampled<Case>(cases: readonly Case[], { first = 0, step = 2 } = {}): Case[] {
  return cases.filter((_, index) => IS_FULL || index % step === first % step);
}
