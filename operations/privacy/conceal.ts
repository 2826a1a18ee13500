// What is said of a file's rows quotes them, and may end up in a pipeline's log.
import type { Source, Vault } from "../../compiler/vault";

type Warn = (message: string) => void;

const ABOUT_A_ROW = /\b(line|row|cell|element|record) [A-Z]*\d|row says/;
const QUOTED = /"(?:[^"\\]|\\.)*"/g;

/** Does the work, and takes the values out of its errors and warnings, unless they are known not to be personal. */
export async function concealing<T>(
  vault: Vault,
  source: Source,
  warn: Warn,
  work: (warn: Warn) => Promise<T>,
): Promise<T> {
  const lineage = vault.personal && (await import("../../compiler/compile")).compile(vault).lineage;
  const columns = lineage?.find(({ owner }) => owner === source)?.columns ?? [];
  if (!columns.some(({ personal }) => personal)) return work(warn);
  const conceal = (message: string): string => {
    const about = columns.find(({ name }) => message.includes(`, column ${name}: `));
    if (about ? !about.personal : !ABOUT_A_ROW.test(message)) return message;
    return message.replace(QUOTED, "(value withheld)").replace(/it could be .*, and no/, "it has two readings, and no");
  };
  try {
    return await work((message) => warn(conceal(message)));
  } catch (error) {
    if (error instanceof Error) error.message = conceal(error.message);
    throw error;
  }
}
