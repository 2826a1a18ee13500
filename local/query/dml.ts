import type { Dml } from "../../syntax/ast";
import { bindDelete, bindUpdate } from "./changes";
import type { Environment, TranslatedDml } from "./environment";
import { bindInsert, bindMultiInsert } from "./inserts";
import { bindMerge } from "./merge";
import { newContext } from "./queries";

export function translateDml(statement: Dml, environment: Environment): TranslatedDml {
  const context = newContext(environment);
  switch (statement.kind) {
    case "insert":
      return bindInsert(statement, context);
    case "multiInsert":
      return bindMultiInsert(statement, context);
    case "update":
      return bindUpdate(statement, context);
    case "delete":
      return bindDelete(statement, context);
    case "merge":
      return bindMerge(statement, context);
  }
}
