# The sandbox on this machine. For plain `pulumi up`, run this first: eval "$(npm run --silent dv env)"
config:
  datavault:model: stacks/example/vault.yaml
  snowflake:authenticator: DV_LOCAL_TARGET
  snowflake:previewFeaturesEnabled: [snowflake_dynamic_table_resource]
# The check value of the empty passphrase. This stack holds no secret.
encryptionsalt: v1:Qiq3POyBEiU=:v1:JO3MSsMt+sUDriR4:SUzcm0GVuZIUcNeib4X7OuqPjMWpRA==
