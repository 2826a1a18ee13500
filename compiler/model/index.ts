// From a model, as files or as data, to a resolved vault and every problem that it has.
import { SATELLITE_KINDS, type SatelliteKinds } from "../kinds";
import { checkPrivacy } from "../privacy/checks";
import type { Vault } from "../vault";
import { formatDefinition, type Definition } from "./definition";
import { ModelMerger, overlay, type ModelFiles } from "./includes";
import { isMapping, locate, placeIn, setAt } from "./places";
import { ModelError, Problems, isError, type Path, type Place, type Problem } from "./problems";
import { resolveVault } from "./resolve";
import type { Model } from "./schema";
import { readShape } from "./shape";
import type { HarvestedColumns } from "./sources";
import { fillVariables, type Variables } from "./variables";

export { FileError, type ModelFiles } from "./includes";
export { ModelError, Problems, formatProblem, isError, nearest, type Path, type Place, type Problem } from "./problems";
export type * from "./schema";
export type { HarvestedColumns } from "./sources";
export type { Variables } from "./variables";

export interface ModelOptions {
  /** Values for `${NAME}`. Left out, such text in a model that is given as data stays as it is. */
  readonly variables?: Variables;
  /** A stack's or tenant's settings, laid over the model's `vault` section key by key. */
  readonly settings?: unknown;
  /** Where `settings` were written, for messages. */
  readonly settingsFile?: string;
  /** Answers `columns: harvest`. */
  readonly harvest?: HarvestedColumns;
  /** Needed for `include`. */
  readonly files?: ModelFiles;
  /** What a satellite's `kind` may name. Default: `SATELLITE_KINDS`. */
  readonly satelliteKinds?: SatelliteKinds;
}

export interface CheckedModel {
  /** Left out if any problem is an error. */
  readonly vault?: Vault;
  /** With `vault`: the model as one piece of data, with its includes, variables and settings worked in. */
  readonly model?: Model;
  /** The sources as far as they could be read, even where the model has errors. */
  readonly sources?: Vault["sources"];
  readonly problems: readonly Problem[];
  /** The file and line of a value of the model. */
  locate(path: Path): Place;
}

export function readModel(file: string, options: ModelOptions & { readonly files: ModelFiles }): CheckedModel {
  const problems = new Problems();
  const merger = new ModelMerger(problems, options.files, options.variables ?? {});
  merger.addFile(file);
  return check(merger, problems, options, { file, line: 1 });
}

/** Checks a model that is given as data. Its includes are looked for beside `file`. */
export function checkModel(model: unknown, options: ModelOptions = {}, file?: string): CheckedModel {
  const problems = new Problems();
  const merger = new ModelMerger(problems, options.files, options.variables);
  merger.addData(model, file);
  return check(merger, problems, options, file === undefined ? {} : { file });
}

/** Checks what `Vault.definition` holds. */
export function checkDefinition(definition: string, settings?: unknown): CheckedModel {
  const { model, harvests } = JSON.parse(definition) as Definition;
  return checkModel(model, { settings, harvest: ({ name }) => harvests[name] }, "the deployed model");
}

/** The vault, or a `ModelError` that lists what stands in its way. */
export function requireVault({ vault, problems }: CheckedModel): Vault {
  if (vault) return vault;
  throw new ModelError(problems);
}

function check(
  { model, complete, concealed }: ModelMerger,
  problems: Problems,
  options: ModelOptions,
  start: Place,
): CheckedModel {
  const find = (path: Path): Place => locate(model, path, start);
  if (!complete) return { problems: problems.list(find), locate: find };

  const origin = { file: options.settingsFile ?? "stack config" };
  const { settings, variables, satelliteKinds = SATELLITE_KINDS } = options;
  if (isMapping(settings)) {
    const laid = { vault: overlay({}, settings, origin) };
    const { vault: filled } = (variables ? fillVariables(laid, variables, problems) : laid) as typeof laid;
    setAt(model, "vault", overlay(model.vault, filled, origin), placeIn(model, "vault"));
  } else if (settings !== undefined && settings !== null) {
    problems.add(
      "invalid-value",
      ["vault"],
      "The settings are not a map.",
      "Write them like `vault` in a model.",
      origin,
    );
  }

  const harvests: Definition["harvests"] = {};
  const harvest: HarvestedColumns = (source, id) => (harvests[source.name] = options.harvest?.(source, id));
  const vault = resolveVault(readShape(model, problems, satelliteKinds), problems, satelliteKinds, harvest);
  // These checks follow the lineage, which only a sound model has.
  if (!problems.list(find, vault.settings.rules).some(isError)) checkPrivacy(vault, problems);
  const found = problems.list(find, vault.settings.rules);
  return found.some(isError)
    ? { sources: vault.sources, problems: found, locate: find }
    : {
        vault: { ...vault, definition: formatDefinition({ model, harvests }, concealed) },
        sources: vault.sources,
        model: model as Model,
        problems: found,
        locate: find,
      };
}
