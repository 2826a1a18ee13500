// The objects that Snowflake's provider manages.
import { OBJECT_TYPES, typeOf, type ManagedObject } from "../objects";
import type { ProviderResource } from "../objects/object-type";
import { words } from "../objects/settings";
import type { Plan } from "../plan";
import type { Deployment } from "./assess";
import { refusal, type Finding } from "./findings";
import { objectKey } from "./manifest";
import type { Inquiry } from "./probes";
import { modelledSettings, replacementsOf } from "./replacements";

const settingName = (input: string): string => input.replace(/[A-Z]/g, "_$&").toUpperCase();

export function providerResources(deployment: Deployment): (object: ManagedObject) => ProviderResource {
  const modelled = modelledSettings(deployment);
  const replaced = new Set(replacementsOf(deployment).map(({ from }) => objectKey(from)));
  return (object) => {
    const { plan, record } = object;
    const { provider } = typeOf(record);
    if (!provider) throw new Error(`The provider does not manage a ${record.kind}.`);
    const found = deployment.live.objects.get(objectKey(record));
    const settings = modelled(record);
    return provider.resource(object, {
      found,
      stays: found !== undefined && !replaced.has(objectKey(record)),
      pending: deployment.pending,
      shared: "owner" in plan && deployment.shared.has(plan.owner),
      unmodelled: (inputs) => words(inputs).filter((input) => !settings.has(settingName(input))),
    });
  };
}

/** The provider rejects a double quote in a name, and sometimes a bar. Snowflake and a local stack take both. */
export function* guardProviderNames(plan: Plan): Inquiry<Finding[]> {
  const refusals = providerNameRefusals(plan);
  if (refusals.length === 0) return [];
  const [[place] = []] = yield [{ name: "region", query: 'SELECT CURRENT_REGION() AS "region"' }];
  return place?.region === "LOCAL" ? [] : refusals;
}

export function providerNameRefusals(plan: Plan): Finding[] {
  const providers = OBJECT_TYPES.flatMap(({ provider }) => provider ?? []);
  const splitAtBars = providers.toReversed().flatMap((each) => (each.splitsAtBars ? each.names(plan) : []));
  const all = [...splitAtBars, ...providers.flatMap((each) => each.names(plan))];
  const faults = [
    ...new Set(all.filter((name) => name.includes('"'))).values(),
    ...new Set(splitAtBars.filter((name) => name.includes("|") && !name.includes('"'))).values(),
  ];
  return faults.map((name) => {
    const reason =
      `Snowflake's provider cannot manage an object with ${name.includes('"') ? "a double quote" : "a | character"} ` +
      "in this name. Rename it in the model, or deploy with dv script.";
    return refusal(name, reason, "create");
  });
}
