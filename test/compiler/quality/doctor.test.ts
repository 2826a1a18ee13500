import { AccountChecks } from "../../../operations/doctor/account";
import { Privileges } from "../../../operations/doctor/privileges";
import { sessionOn } from "../../support/account";
import { freshDeployer, planOf, smallShop } from "../../support/deployer";

const deployer = freshDeployer();

test("dv doctor asks for the privilege that the alerts on freshness need, and its fix gives it", async () => {
  const { sql, account } = deployer();
  const { vault } = planOf(
    smallShop((model) => {
      model.sources.crm.freshness = { warn: "6 hours" };
      model.vault.alerts = { email: { integration: "MAIL", to: ["ops@example.com"] } };
    }),
  );
  await sql("CREATE ROLE DEPLOYER");
  const { connection } = sessionOn(account, { role: "DEPLOYER", database: undefined, schema: undefined });
  const check = async () => {
    const checks = await new AccountChecks(connection, await Privileges.of(connection, "DEPLOYER")).of(vault);
    return checks.find(({ message }) => message.includes("freshness"));
  };
  const fix = 'GRANT EXECUTE MANAGED TASK ON ACCOUNT TO ROLE "DEPLOYER";';
  expect(await check()).toMatchObject({ status: "failed", fix });
  await sql(fix);
  expect(await check()).toMatchObject({ status: "ok" });
});
