// Deploys and loads two large vaults, and counts their rows.
import { checkRows, dv, landRows, printRatio, quickestOf } from "./deployment/commands";
import { generate, type Generated, inFolder, withLoaders } from "./deployment/models";

function deployAndLoad(title: string, vault: Generated): void {
  inFolder(vault, (folder) => {
    const up = dv(folder, ["up", "--yes"]).seconds;
    landRows(folder, vault);
    const run = dv(folder, ["run"]).seconds;
    checkRows(folder, vault);
    console.log(
      `${title}: up ${up.toFixed(0)} s, run ${run.toFixed(0)} s, and every table has the right number of rows.`,
    );
  });
}

export function benchCompiler(loaders = 3000): void {
  for (const command of ["check", "plan"]) {
    const time = (size: number): number =>
      inFolder(withLoaders(size), (folder) => quickestOf(3, () => dv(folder, [command])));
    printRatio(`${command} of ${loaders} loaders`, time(loaders), "a tenth of them", time(loaders / 10), 10);
  }
}

export function benchWideHub(satellites = 250): void {
  deployAndLoad(`A hub with ${satellites} satellites`, generate(1, satellites));
}

export function benchManyLoaders(loaders = 3000): void {
  deployAndLoad(`${loaders} loaders`, withLoaders(loaders));
}
