import { readdirSync } from "node:fs";
import { join } from "node:path";
import { readScenarios } from "../../operations/scenarios/file";
import { inMemoryForFewRows } from "../../operations/scenarios/in-memory";
import { runCase } from "../../operations/scenarios/run-case";

describe.each(readdirSync(__dirname).filter((name) => name.endsWith(".yaml")))("%s", (file) => {
  const runs = readScenarios([join(__dirname, file)]).flatMap((each) => each.modes.map((mode) => ({ ...each, mode })));

  test.each(runs)("$name ($mode)", async (testCase) => {
    const { status, message } = await runCase(testCase, testCase.mode, inMemoryForFewRows);
    expect(message ?? status).toBe("passed");
  });
});
