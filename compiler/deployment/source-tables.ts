// The model's sources against the tables of others that they read, as the provider finds them.
import { compareLayout, foreignSources } from "../model/layouts";
import { isError, Problems, type Problem } from "../model/problems";
import { objectId } from "../sql";
import type { Vault } from "../vault";
import type { Finding } from "./findings";
import type { Inquiry } from "./probes";

/** The provider gives no rows where DESCRIBE fails, and a table has at least one column. */
export function* checkSourceTables({ sources, settings }: Vault): Inquiry<Problem[]> {
  const foreign = foreignSources(sources);
  if (foreign.length === 0) return [];
  const answers = yield foreign.map(({ table }, index) => ({
    name: `source-${index + 1}`,
    query: `DESCRIBE TABLE ${objectId(table)}`,
  }));
  const problems = new Problems();
  foreign.forEach((source, index) => {
    const columns = (answers[index] ?? []).map(({ name, type }) => ({ name: name ?? "", type: type ?? "" }));
    compareLayout(source, columns.length > 0 ? columns : null, "", problems);
  });
  return problems.list(() => ({}), settings.rules);
}

/** With `early`, an error is let through, since the program may yet make or change the table. */
export function asFinding(problem: Problem, early = false): Finding {
  const refuses = isError(problem) && !early;
  const outlook = isError(problem) && !refuses ? " This passes only because the program may yet see to it." : "";
  const reason = `${problem.message}${outlook} [${problem.rule}]`;
  return { action: "update", object: problem.path, reason, severity: refuses ? "refusal" : "warning" };
}
