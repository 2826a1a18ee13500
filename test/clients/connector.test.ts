import { join } from "node:path";
import { shop } from "../support/deployer";
import { scratchFolders } from "../support/dv";
import { describeWithPython, python, SCRIPTS, whileServed } from "./python";

const folderWith = scratchFolders();

describeWithPython("Snowflake's Python connector", () => {
  test("works against dv serve", async () => {
    const folder = folderWith({ "vault.yaml": JSON.stringify(shop()) });
    await whileServed(folder, (server) => python(folder, [join(SCRIPTS, "test_connector.py")], server));
    expect(await folder.rows("SELECT word FROM PY.PUBLIC.KEPT")).toEqual([["from Python"]]);
  });
});
