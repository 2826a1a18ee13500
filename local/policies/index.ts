import type { Extension } from "../account/extension";
import { POLICY_KINDS } from "./objects";
import { POLICY_STATEMENTS } from "./policy";
import { REFERENCE_FUNCTIONS } from "./references";

/** Masking and row access policies are applied. The other policies and metric functions can be attached, listed and lost. */
export const POLICIES: Extension = {
  kinds: POLICY_KINDS,
  statements: POLICY_STATEMENTS,
  tableFunctions: REFERENCE_FUNCTIONS,
};
