name: spokes
description: The example vault of pulumi-data-vault, for a bike-share scheme
runtime:
  name: nodejs
  options:
    typescript: false # `npm run build` has compiled it
main: dist/stacks/index.js
stackConfigDir: stacks
options:
  refresh: always # or a preview would see no drift
