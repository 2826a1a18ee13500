import type { LocalAccount } from "../../../local";
import { VIEW } from "../../../local/account/objects";

/** Writes numbered copies straight into the catalog, which is far quicker than thousands of statements. */
export function copyView({ core }: LocalAccount, [database, schema, name]: [string, string, string], length: number) {
  return core.hold(async () => {
    const view = core.catalog.get(VIEW, [database, schema, name])!;
    core.catalog.apply({
      put: Array.from({ length }, (_, n) => ({ ...view, id: -1 - n, path: [database, schema, name + n] })),
    });
  });
}
