export { assess, type Deployment } from "./assess";
export { readDeployed, type DeployedVault } from "./deployed";
export { DeploymentRefused, formatFinding, refusalOf, type Finding } from "./findings";
export { inspect } from "./inspect";
export type { Live } from "./live";
export { prepare } from "./prepare";
export { ask } from "./probes";
export {
  adoptionStatements,
  deploymentSections,
  deploymentStatements,
  pendingStatements,
  type Section,
  sectionsOf,
} from "./script";
