import type { Query } from "../../syntax/ast";
import { parseQuery } from "../../syntax/parse";
import type { CatalogObject } from "./catalog";

const parsedQueries = new WeakMap<CatalogObject, Query>();

export function storedSyntax(object: CatalogObject, text: string): Query {
  const query = parsedQueries.get(object) ?? parseQuery(text);
  parsedQueries.set(object, query);
  return query;
}
