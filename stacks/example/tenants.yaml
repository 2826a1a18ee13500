# For `dv fleet`: a stack for each city. ${TENANT} in the model is the tenant's name.
tenants:
  ghent:
    canary: true
  leeds:
    vault: {schedule: 0 3 * * * Europe/London}
  porto:
    vault:
      warehouses:
        satellites: {size: medium}
