// What has to exist before anything else of a vault.
import { quoteName } from "../../syntax/quoting";
import { id, raw, sql, type Sql } from "../sql";
import { createGate } from "./gate";
import { createManifest, type FoundationFacts, type Place } from "./manifest";

export function createSchemas(place: Place, creates: FoundationFacts["creates"]): Sql[] {
  return [
    ...(creates.database ? [sql`CREATE DATABASE IF NOT EXISTS ${id(place.database)}`] : []),
    ...creates.schemas.map((schema) => sql`CREATE SCHEMA IF NOT EXISTS ${raw(quoteName(place.database, schema))}`),
  ];
}

export function createFoundation(place: Place, creates: FoundationFacts["creates"]): Sql[] {
  return [...createSchemas(place, creates), createManifest(place), ...createGate(place)];
}
