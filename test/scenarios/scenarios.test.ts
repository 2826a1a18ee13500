import { readdirSync } from "node:fs";
import { join } from "node:path";
import { readScenarios } from "../../operations/scenarios/file";
import { inMemoryForFewRows } from "../../operations/scenarios/in-memory";
import { runCase } from "../../operations/scenarios/run-case";
import { sampled } from "../support/depth";

describe.each(readdirSync(__dirname).filter((name) => name.endsWith(".yaml")))("%s", (file) => {
  const runs = readScenarios([join(__dirname, file)]).flatMap((each, first) =>
    sampled(each.modes, { first, step: each.modes.length }).map((mode) => ({ ...each, mode })),
  );

  test.each(runs)("$name ($mode)", async (testCase) => {
    const { status, message } = await runCase(testCase, testCase.mode, inMemoryForFewRows);
    expect(message ?? status).toBe("passed");
  });
});
