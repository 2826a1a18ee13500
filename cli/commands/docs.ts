import { dirname, join, resolve } from "node:path";
import { compile } from "../../compiler/compile";
import { ask, assess, type Deployment, inspect } from "../../compiler/deployment";
import { NOTHING_DEPLOYED } from "../../compiler/deployment/live";
import { requireVault } from "../../compiler/model";
import type { Plan } from "../../compiler/plan";
import { messageOf } from "../../operations/errors";
import { count } from "../../operations/format";
import { differsFromDeployed, withTables } from "../../operations/stack/deployed-model";
import { buildSite } from "../../site";
import { type Activity, NO_ACTIVITY, readActivity } from "../../site/activity";
import { saveSite } from "../../site/save";
import type { Context } from "../context";

interface Options {
  readonly out?: string;
  readonly offline?: boolean;
}

interface Subject {
  readonly deployment: Deployment;
  readonly activity?: Activity;
}

export async function run(context: Context, _args: string[], { out, offline }: Options): Promise<void> {
  const plan = withTables(offline ? compile(requireVault(await context.checked())) : await context.plan());
  const directory = resolve(out ?? join(dirname((await context.stack()).modelFile), "vault-docs"));
  const live = offline ? undefined : await readAccount(context, plan);
  const { deployment, activity } = live ?? { deployment: assess(plan, NOTHING_DEPLOYED) };
  const files = buildSite(deployment, activity);
  saveSite(directory, files);
  const pages = [...files.keys()].filter((file) => file.endsWith(".html")).length;
  const index = join(directory, "index.html");
  context.out.result({ directory, index, pages }, `Wrote ${count(pages, "page")}. Open ${index}`);
}

/** The SQL of a vault depends on how its attributes have changed, which only the account knows. */
async function readAccount(context: Context, plan: Plan): Promise<Subject | undefined> {
  if (!(await context.hasAccount())) return { deployment: assess(plan, NOTHING_DEPLOYED), activity: NO_ACTIVITY };
  try {
    if (await differsFromDeployed(context)) {
      context.out.warn(
        "The model file differs from what is deployed. The site shows the file; --vault shows the vault.",
      );
    }
    const connection = await context.connection();
    return {
      deployment: assess(plan, await ask(connection, inspect(plan))),
      activity: await readActivity(connection, plan),
    };
  } catch (error) {
    context.out.warn(
      `The site shows the model alone, without a run, since the account cannot be read: ${messageOf(error)}`,
    );
    return undefined;
  }
}
