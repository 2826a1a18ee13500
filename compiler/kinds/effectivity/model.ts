import type { Problems } from "../../model/problems";
import type { LinkEntry } from "../../model/scope";
import type { Draft } from "../../model/shape";
import type { Satellite } from "../../vault";

export function resolvePartners(
  { path, given }: Draft<"satellites">,
  link: LinkEntry,
  { source, drivingKey, layout }: Pick<Satellite, "source" | "drivingKey" | "layout">,
  problems: Problems,
): Satellite["partners"] {
  if (given.partners !== "many") return undefined;
  const at = [...path, "partners"];
  if (link.sound && drivingKey.length === link.roles.length && !problems.isUnreadable([...path, "drivingKey"])) {
    const cause = "`partners: many` lists the partners of a driving key, and here every role drives.";
    problems.add("missing-key", [...path, "drivingKey"], cause, "Name the role that has the partners in `drivingKey`.");
  }
  if (source.updatedInPlace) {
    const cause = `Source "${source.label}" shows only the rows that changed, which are no list of all the partners.`;
    problems.add(
      "misplaced-key",
      at,
      cause,
      "Remove it and `drivingKey`: a row that leaves the table closes its link.",
    );
  }
  if (layout?.period) {
    const cause = "Another tool's layout has no place for the driving key of many partners.";
    problems.add("misplaced-key", at, cause, "Declare a new satellite for them.");
  }
  return "many";
}
