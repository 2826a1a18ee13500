// The files of a new project, by their paths in it.
import { PREVIEW_FEATURES } from "../../compiler/objects";
import { LOCAL_AUTHENTICATOR } from "../../syntax/local-stack";

export type Files = Readonly<Record<string, string>>;

const FEATURES_SETTING = `snowflake:previewFeaturesEnabled: [${PREVIEW_FEATURES.join(", ")}]`;

function snowflakeStack(stack: string, model: string, schedule: string): string {
  return `# Put in your own organization, account and user. Then add the key, which Pulumi encrypts:
#   pulumi config set --stack ${stack} --secret snowflake:privateKey < rsa_key.p8
config:
  datavault:model: ${model}
  datavault:vars:
    ENV: ${stack.toUpperCase()}
  datavault:vault:
    schedule: ${schedule}
  snowflake:organizationName: MY_ORGANIZATION
  snowflake:accountName: MY_ACCOUNT
  snowflake:user: VAULT_DEPLOYER
  snowflake:authenticator: SNOWFLAKE_JWT
  snowflake:role: VAULT_DEPLOYER
  snowflake:warehouse: DEPLOY_WH
  ${FEATURES_SETTING}
`;
}

/** What makes a model a Pulumi project with three stacks. */
export function pulumiProject(name: string, modelPath: string): Files {
  const model = /^[\w./-]+$/.test(modelPath) ? modelPath : JSON.stringify(modelPath);
  return {
    "Pulumi.yaml": `name: ${name}
runtime:
  name: nodejs
  options:
    typescript: false
main: stacks/index.cjs
stackConfigDir: stacks
options:
  refresh: always # or a preview would see no drift
`,
    "stacks/index.cjs": `const { vaultFromConfig } = require("pulumi-data-vault");

vaultFromConfig();
`,
    "stacks/Pulumi.local.yaml": `# The sandbox on this machine. For plain \`pulumi up\`, run this first: eval "$(npx dv env)"
config:
  datavault:model: ${model}
  snowflake:authenticator: ${LOCAL_AUTHENTICATOR}
  ${FEATURES_SETTING}
`,
    "stacks/Pulumi.dev.yaml": snowflakeStack("dev", model, "0 6 * * 1-5 UTC"),
    "stacks/Pulumi.prod.yaml": snowflakeStack("prod", model, "0 2 * * * UTC"),
  };
}

/** Files that a folder may have of its own, which then stay. */
export function housekeeping(name: string, packageFolder: string): Files {
  const manifest = { name, private: true, dependencies: { "pulumi-data-vault": `file:${packageFolder}` } };
  return { "package.json": `${JSON.stringify(manifest, null, 2)}\n`, ".gitignore": "node_modules/\n.dv/\n*.p8\n" };
}

export function vaultSection(name: string): string {
  return `vault:
  name: ${name}
  database: "${name.toUpperCase()}_\${ENV:-LOCAL}"
  warehouses: {all: {size: x-small}} # the cheapest start. dv cost prices others
`;
}
