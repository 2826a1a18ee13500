import { readdirSync } from "node:fs";
import { join } from "node:path";
import { readScenarios } from "../../cli/scenarios/file";
import { inMemory } from "../../cli/scenarios/in-memory";
import { runCase } from "../../cli/scenarios/run-case";

describe.each(readdirSync(__dirname).filter((name) => name.endsWith(".yaml")))("%s", (file) => {
  const runs = readScenarios([join(__dirname, file)]).flatMap((each) => each.modes.map((mode) => ({ ...each, mode })));

  test.each(runs)("$name ($mode)", async (testCase) => {
    const { status, message } = await runCase(testCase, testCase.mode, inMemory);
    expect(message ?? status).toBe("passed");
  });
});
