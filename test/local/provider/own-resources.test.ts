import { EngineStack } from "../../support/engine";
import { deployOwnResources, WITH_TABLES } from "./own-resources";

test("a program's own database, schema, table, role and grants deploy around a vault", async () => {
  const stack = await EngineStack.create({ config: WITH_TABLES });
  await deployOwnResources(stack).finally(() => stack.remove());
});
