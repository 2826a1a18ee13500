// https://docs.snowflake.com/en/user-guide/cost-understanding-compute
import { SIZES } from "../../compiler/model/settings";
import { canonicalSize } from "../../compiler/objects/warehouse";

export const MONTH_DAYS = 30;
export const MONTH_MINUTES = MONTH_DAYS * 24 * 60;

/** Of a standard warehouse: one credit an hour, doubled with each size. */
export function creditsFor(size: string, seconds: number): number {
  return (2 ** Math.max(0, SIZES.indexOf(canonicalSize(size))) * seconds) / 3600;
}

/** To two decimals, or to two digits where that would leave less. */
export function rounded(credits: number): number {
  return Number(credits < 1 ? credits.toPrecision(2) : credits.toFixed(2));
}
