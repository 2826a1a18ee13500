// A repository's model files as they were at a commit. Neither its index nor its work tree is touched.
import { spawnSync } from "node:child_process";
import { extname, join } from "node:path";
import { OperationError } from "../errors";

export interface Commit {
  /** The top of the repository's work tree. */
  readonly root: string;
  readonly id: string;
}

const MODEL_ENDINGS = [".yaml", ".yml", ".json"];
const SYMBOLIC_LINK = "120000";

function git(directory: string, args: readonly string[], index?: string, input?: string): string {
  const env = { ...process.env, ...(index && { GIT_INDEX_FILE: index }) };
  const { error, status, stdout, stderr } = spawnSync("git", ["-C", directory, ...args], {
    env,
    input,
    encoding: "utf8",
    maxBuffer: Infinity,
  });
  if (error) throw new OperationError(`git cannot be run: ${error.message}`);
  if (status !== 0) throw new OperationError(`git says: ${stderr.trim()}`);
  return stdout;
}

export function findCommit(directory: string, ref: string): Commit {
  const root = git(directory, ["rev-parse", "--show-toplevel"]).replace(/\n$/, "");
  return { root, id: git(root, ["rev-parse", "--verify", "--end-of-options", `${ref}^{commit}`]).trim() };
}

/** Writes the YAML and JSON files, and those that end as the model's does, into a scratch folder. Gives their root. */
export function checkOut({ root, id }: Commit, modelFile: string, scratch: string): string {
  const [index, tree] = [join(scratch, "index"), join(scratch, "tree")];
  const endings = [...MODEL_ENDINGS, extname(modelFile).toLowerCase()];
  git(root, ["read-tree", "--no-sparse-checkout", id], index);
  const files = git(root, ["ls-files", "--stage", "-z"], index)
    .split("\0")
    .flatMap((entry) => {
      const path = entry.slice(entry.indexOf("\t") + 1);
      return path && (entry.startsWith(SYMBOLIC_LINK) || endings.includes(extname(path).toLowerCase())) ? path : [];
    });
  git(root, ["checkout-index", `--prefix=${tree}/`, "-z", "--stdin"], index, files.map((file) => `${file}\0`).join(""));
  return tree;
}
