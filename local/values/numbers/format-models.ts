/** Numeric format models: https://docs.snowflake.com/en/sql-reference/sql-format-models */
import { dataError } from "../errors";
import { routine } from "../routines";

const ELEMENT = /"[^"]*"|TM[9E]?|FM|FX|MI|E{2,5}|[09XSB$.,DG]|[^\w"]|_/giy;
const DIGIT = /^[09X]$/i;

function elementsOf(format: string): string[] {
  const elements = format.match(ELEMENT) ?? [];
  if (elements.join("") !== format) {
    throw dataError(`Bad format model '${format}' for FIXED: invalid numeric format keyword`, "100097");
  }
  return elements.map((element) => (/^["x]/.test(element) ? element : element.toUpperCase()));
}

/** A magnitude as `units` times ten to the power of `exponent`. */
interface Magnitude {
  readonly units: bigint;
  readonly exponent: number;
}

function readMagnitude(value: string): Magnitude {
  const [, whole = "", fraction = "", exponent = 0] = /(\d*)\.?(\d*)(?:e(.*))?$/i.exec(value) ?? [];
  return { units: BigInt(whole + fraction), exponent: Number(exponent) - fraction.length };
}

function rounded({ units, exponent }: Magnitude, decimals: number): bigint {
  const step = 10n ** BigInt(Math.abs(exponent + decimals));
  return exponent + decimals >= 0 ? units * step : (units + step / 2n) / step;
}

function leadingPower({ units, exponent }: Magnitude): number {
  return units === 0n ? 0 : String(units).length - 1 + exponent;
}

function minimal(magnitude: Magnitude, style: string): string {
  const plain = (value: Magnitude): string => {
    const decimals = Math.max(1, -value.exponent);
    const digits = String(rounded(value, decimals)).padStart(decimals + 1, "0");
    return `${digits.slice(0, -decimals)}.${digits.slice(-decimals)}`.replace(/\.?0*$/, "");
  };
  const power = leadingPower(magnitude);
  const scientific = `${plain({ ...magnitude, exponent: magnitude.exponent - power })}E${power}`;
  return style === "TME" || (style === "TM" && plain(magnitude).length > 64) ? scientific : plain(magnitude);
}

function exponentText(power: number, element: string): string {
  if (element === "EE") return `E${power}`;
  return `E${power < 0 ? "-" : "+"}${String(Math.abs(power)).padStart(element.length - 2, "0")}`;
}

/** Fills the digit positions and separators. */
function fillDigits(model: readonly string[], digits: string, decimals: number, blankZero: boolean): string[] {
  const positions = model.filter((element) => DIGIT.test(element));
  const padded = digits.padStart(positions.length, "0");
  const units = positions.length - decimals - 1;
  const isShown = positions.map((position, index) => position === "0" || padded[index] !== "0");
  if (!blankZero && units >= 0) isShown[units] = true;
  const first = Math.min(units + 1, ...isShown.flatMap((shown, index) => (shown ? [index] : [])));
  const last = Math.max(units, isShown.lastIndexOf(true));
  let index = -1;
  return model.map((element) => {
    if (element === "." || element === "D") return ".";
    if (!DIGIT.test(element)) return index >= first || digits.length > positions.length ? "," : " ";
    index++;
    if (digits.length > positions.length) return "#";
    return index >= first && index <= last ? (padded[index] ?? "") : " ";
  });
}

function fixedPosition(magnitude: Magnitude, sign: string, elements: readonly string[]): string {
  const model = elements.filter((element) => /^[09X.,DG]$/i.test(element));
  const point = model.findIndex((element) => element === "." || element === "D");
  const countDigits = (part: readonly string[]): number => part.filter((element) => DIGIT.test(element)).length;
  const decimals = point < 0 ? 0 : countDigits(model.slice(point));
  const exponent = elements.find((element) => element.startsWith("EE"));
  const scaled = (power: number): bigint => rounded(magnitude, decimals - power);
  let power = exponent ? leadingPower(magnitude) - (countDigits(model) - decimals - 1) : 0;
  if (exponent && String(scaled(power)).length > countDigits(model)) power++;
  const digits = scaled(power).toString(model.some((element) => /x/i.test(element)) ? 16 : 10);
  const cased = model.includes("X") ? digits.toUpperCase() : digits;
  const filled = fillDigits(model, cased, decimals, elements.includes("B")).join("");
  const signAt = elements.findIndex((element) => element === "S" || element === "MI");
  const signText = sign || (elements[signAt] === "S" ? "+" : " ");
  const trails = signAt > elements.findIndex((element) => DIGIT.test(element));
  const prefix = (trails ? "" : signText) + (elements.includes("$") ? "$" : "");
  const number = filled.replace(/^ */, (blanks) => blanks + prefix);
  const written = number + (exponent ? exponentText(power, exponent) : "") + (trails ? signText : "");
  return elements.includes("FM") ? written.replaceAll(" ", "") : written;
}

/** What NaN and the infinities give. Snowflake does not say which sign they get, so here they all look alike. */
function overflow(elements: readonly string[]): string {
  const everyPosition = elements.map((element) => (DIGIT.test(element) ? "0" : element));
  return fixedPosition({ units: 0n, exponent: 0 }, "", everyPosition).replaceAll("0", "#");
}

const isLiteral = (element: string): boolean => /^[^\w$.,]/.test(element);

/** `value` is a number's exact text. */
export const formatNumber = routine("format number", (value, format) => {
  const elements = elementsOf(format);
  const [magnitude, sign] = [readMagnitude(value), value.startsWith("-") ? "-" : ""];
  const style = elements.find((element) => element.startsWith("TM"));
  if (/nan|inf/i.test(value)) return style ? value.replace(/-?nan/i, "NaN") : overflow(elements);
  const number = style ? sign + minimal(magnitude, style) : fixedPosition(magnitude, sign, elements);
  const at = elements.findIndex((element) => !isLiteral(element));
  const piece = (element: string): string => (isLiteral(element) ? element.replaceAll('"', "") : "");
  return elements.map((element, index) => (index === at ? number : piece(element))).join("");
});

/** Gives the plain text of a number that is written in this format. */
export const parseFormatted = routine("parse formatted number", (value, format) => {
  const elements = elementsOf(format);
  const has = (pattern: RegExp): boolean => elements.some((element) => pattern.test(element));
  if (has(/^(TM|EE)/)) return value;
  if (has(/^X$/i) && /^[\da-f]+$/i.test(value.trim())) return BigInt(`0x${value.trim()}`).toString();
  const [whole = "", fraction = ""] = elements.join("").split(/[.D]/);
  const room = (part: string): number => part.replace(/[^09]/g, "").length;
  const bare = (has(/^[,G]$/) ? value.replaceAll(",", "") : value).replace(has(/^\$$/) ? "$" : "", "").trim();
  const signed = has(/^(MI|S)$/) ? bare.replace(/^(.*)([+-])$/, "$2$1") : bare;
  if (new RegExp(`^[+-]?(?=\\.?\\d)\\d{0,${room(whole)}}(\\.\\d{0,${room(fraction)}})?$`).test(signed)) return signed;
  throw dataError(`Can't parse '${value}' as number with format '${format}'`, "100140");
});
