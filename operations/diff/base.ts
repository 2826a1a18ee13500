// The model that a diff starts from: another file, or this one at a commit, with the stack's config of that time.
import { existsSync, mkdirSync, realpathSync, statSync } from "node:fs";
import { dirname, join, relative, resolve, sep } from "node:path";
import { makeScratch } from "../../common/scratch-folder";
import { compile } from "../../compiler/compile";
import { formatProblem, isError } from "../../compiler/model";
import { readModelFile } from "../../components/model-file";
import { OperationError } from "../errors";
import { resolveStack, type StackOptions } from "../stack/resolve";
import { modelOptions, type Stack } from "../stack/stack";
import type { Version } from "./compare";
import { checkOut, findCommit, type Commit } from "./git";

/** Gives nothing where the commit has no such model yet. `REF:PATH` names one that has moved since. */
export function readBase(base: string, stack: Stack, options: StackOptions): Version | undefined {
  if (statSync(base, { throwIfNoEntry: false })?.isFile())
    return versionOf({ ...stack, modelFile: resolve(base) }, base);

  const [, ref = base, moved] = /^([^:]+):(.+)$/.exec(base) ?? [];
  const commit = commitOf(ref, stack);
  const scratch = makeScratch("dv-base-");
  try {
    const tree = checkOut(commit, moved ?? stack.modelFile, realpathSync(scratch.folder));
    const atBase = (path: string): string => join(tree, relative(commit.root, realpathSync(path)));
    const named = moved === undefined ? undefined : join(tree, moved);
    const then = stackAt(stack, options, named, atBase);
    if (existsSync(then.modelFile)) return versionOf(then, base, (text) => text.replaceAll(`${tree}${sep}`, `${ref}:`));
    if (named) throw new OperationError(`${ref} has no file ${moved}. Its path starts from the top of the repository.`);
    return undefined;
  } finally {
    scratch.remove();
  }
}

function commitOf(ref: string, { modelFile }: Stack): Commit {
  try {
    return findCommit(dirname(realpathSync(modelFile)), ref);
  } catch (error) {
    if (!(error instanceof OperationError)) throw error;
    throw new OperationError(
      `--base must name a model file, or a commit that the model's repository has, and ${ref} is neither. ${error.message}`,
    );
  }
}

/** A stack whose config is not in the commit goes by today's. */
function stackAt(
  stack: Stack,
  options: StackOptions,
  named: string | undefined,
  atBase: (path: string) => string,
): Stack {
  const { project, configFile, tenant, tenantsFile } = stack;
  const modelFile = named ?? atBase(stack.modelFile);
  const config = [project?.file, configFile, tenant && tenantsFile].filter((file) => file !== undefined);
  if (!project || !config.every((file) => existsSync(atBase(file)))) return { ...stack, modelFile };
  const folder = atBase(project.directory);
  mkdirSync(folder, { recursive: true });
  // Where the config names the model, that of the commit knows where it was.
  const isNamedByConfig =
    !named && !options.model && resolveStack(options, project.directory).modelFile === stack.modelFile;
  return resolveStack({ ...options, model: isNamedByConfig ? undefined : modelFile }, folder);
}

function versionOf(stack: Stack, base: string, shorten = (text: string): string => text): Version {
  const { vault, problems } = readModelFile(stack.modelFile, modelOptions(stack));
  if (vault) return { plan: compile(vault), variables: stack.variables };
  const errors = problems.filter(isError).map(formatProblem).map(shorten);
  throw new OperationError(
    [`The model of ${base} has errors, so nothing can be compared with it:`, ...errors].join("\n"),
  );
}
