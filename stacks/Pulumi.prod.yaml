# Put in your own organization, account and user. Then add the key, which Pulumi encrypts:
#   pulumi config set --stack prod --secret snowflake:privateKey < rsa_key.p8
config:
  datavault:model: stacks/example/vault.yaml
  datavault:vars:
    ENV: PROD
  datavault:vault:
    schedule: 0 * * * * UTC
    warehouses:
      hubs: {size: small}
      satellites: {size: medium}
      snapshots: {size: large}
  snowflake:organizationName: MY_ORGANIZATION
  snowflake:accountName: MY_PROD_ACCOUNT
  snowflake:user: VAULT_DEPLOYER
  snowflake:authenticator: SNOWFLAKE_JWT
  snowflake:role: VAULT_DEPLOYER
  snowflake:warehouse: DEPLOY_WH
  snowflake:previewFeaturesEnabled: [snowflake_dynamic_table_resource]
