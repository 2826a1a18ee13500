import * as snowflake from "@pulumi/snowflake";
import { DEFAULT_WAREHOUSE } from "../../../local";
import { EngineStack, stepsOf } from "../../support/engine";

let stack: EngineStack;

beforeEach(async () => {
  stack = await EngineStack.create();
  await stack.sql(["CREATE DATABASE D", "CREATE SCHEMA D.S"]);
});
afterEach(() => stack.remove());

function graph(children: number) {
  return async (): Promise<void> => {
    const common = {
      database: "D",
      schema: "S",
      warehouse: DEFAULT_WAREHOUSE,
      sqlStatement: "SELECT 1",
      started: true,
    };
    const root = new snowflake.Task("root", { ...common, name: "ROOT", schedule: { minutes: 60 } });
    for (let index = 0; index < children; index++) {
      new snowflake.Task(`t${index}`, { ...common, name: `T${index}`, afters: [root.fullyQualifiedName] });
    }
  };
}

test("the engine creates, refreshes, mends and destroys through the stand-in", async () => {
  expect(stepsOf(await stack.preview(graph(1)))).toEqual(["create root", "create t0"]);
  await stack.up(graph(1));
  await stack.sql(["ALTER TASK D.S.ROOT SUSPEND", "DROP TASK D.S.T0"]);
  expect(stepsOf(await stack.up(graph(1)))).toEqual(["create t0", "update root"]);
  expect(stepsOf(await stack.preview(graph(1)))).toEqual([]);
  expect(stepsOf(await stack.destroy())).toEqual(["delete root", "delete t0"]);
  expect(await stack.sql("SHOW TASKS IN SCHEMA D.S")).toEqual([]);
});
