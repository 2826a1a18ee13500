import { cloneVault } from "../../operations/clone";
import { OperationError, UsageError } from "../../operations/errors";
import { requireSoundModel } from "../../operations/sources/check";
import { StackContext } from "../../operations/stack/context";
import { storedVaults } from "../../operations/stack/deployed-model";
import type { Context } from "../context";
import { Deployment, formatReport } from "../pulumi/deployment";
import { projectName } from "../pulumi/workspace";

interface Options {
  readonly from?: string;
  readonly replace?: boolean;
  readonly unmask?: boolean;
  readonly yes?: boolean;
}

export async function run(context: Context, _args: string[], { from, replace, unmask, yes }: Options): Promise<void> {
  const { out } = context;
  const { name } = await context.stack();
  if (!from) throw new UsageError("--from must name the stack to clone, as in dv clone --from prod --stack dev.");
  if (from === name) throw new UsageError(`${name} cannot be a clone of itself. Name the clone's stack with --stack.`);
  const plan = await context.plan();
  const { database } = plan.vault.settings;
  const original = await databaseOf(context, from);
  const deployment = await Deployment.open(context);
  const deployedTo = await deployment.databases();
  const elsewhere = deployedTo.find((other) => other !== database);
  if (elsewhere !== undefined) {
    throw new OperationError(
      `The stack ${name} has a vault in ${elsewhere}, and deploying it to ${database} would stop that. Use a new stack for the clone.`,
    );
  }

  const { copied } = await cloneVault(await context.connection(), plan, {
    from: original,
    replace,
    unmask,
    reporter: out,
    async beforeCopy({ isReplaced }) {
      if (isReplaced) await out.confirm(`Drop ${database}, with all that it holds, and clone ${original} again?`, yes);
      // Steps that the state remembers from an earlier database would not run again.
      if (deployedTo.length > 0) await deployment.destroy();
    },
  });
  if (!copied)
    out.warn(`${database} is a clone of ${original} already, and keeps its rows. --replace takes a new one.`);
  await requireSoundModel(context, {});
  out.progress(`Deploying ${database} to the stack ${name}.`);
  const report = await deployment.up().catch((error: unknown) => {
    if (!(error instanceof OperationError && "refusals" in error.details)) throw error;
    const advice = `The clone ${database} is there. To rehearse a migration in it, first deploy the model of ${from} to it with dv up.`;
    throw new OperationError(`${error.message}\n${advice}`, error.details);
  });
  out.result(report, formatReport(report, "Deployed", true));
}

/** What the stack has deployed counts, since this model and its variables may be the clone's. A script names no stack. */
async function databaseOf(context: Context, stack: string): Promise<string> {
  const other = new StackContext({ ...context.flags, stack, vars: {} }, context.out);
  if ((await other.isLocal()) !== (await context.isLocal()))
    throw new OperationError("A clone is made within one account, and only one of the two stacks is local.");
  const owner = `urn:pulumi:${stack}::${projectName(await other.stack())}::`;
  const { name } = (await context.vault()).settings;
  const all = await storedVaults(await context.connection());
  const [deployed, ...more] = all.filter(
    (vault) => vault.owner?.startsWith(owner) && vault.name === name && vault.copiedFrom === undefined,
  );
  if (deployed && more.length === 0) return deployed.place.database;
  const { database } = (await other.vault()).settings;
  const found = all.find((vault) => vault.place.database === database && vault.name === name)?.owner;
  if (found === undefined || found.startsWith(owner)) return database;
  throw new OperationError(`The stack ${stack} has not deployed the vault in ${database}. Another one has (${found}).`);
}
