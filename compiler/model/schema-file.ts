import * as z from "zod";
import { flag, mapOf, optional, text, whole } from "./schema-values";

export const DATE_STYLES = ["day-first", "month-first", "year-first"] as const;
export const DECIMAL_STYLES = ["point", "comma"] as const;
export const ONE_DELIMITER = /^([^"\r\n]|\\t|tab)$/;

export const dateStyle = z.enum(DATE_STYLES);
export const decimalStyle = z.enum(DECIMAL_STYLES);

export const fileSchema = z.strictObject({
  nulls: optional(
    z.array(z.string().nullable()).readonly(),
    'Texts that stand for no value, such as "NULL". An empty list says that none does.',
  ),
  header: optional(flag, "false if the file has no header, and its columns are in the source's order. Default: true."),
  skip: optional(whole(0), "The number of rows above the header. Default: those that look like titles."),
  sheet: optional(text, "The sheet of a workbook. Default: the only one that is filled."),
  delimiter: optional(
    z.string().regex(ONE_DELIMITER, "one character, or tab"),
    "The separator. Default: a comma, semicolon, tab or bar, as the file shows.",
  ),
  encoding: optional(text, "The encoding. Default: UTF-8, UTF-16 or Windows-1252, as the file shows."),
  dates: optional(
    z.union([dateStyle, mapOf(dateStyle)]),
    "The order in dates whose column leaves it open, or single columns, each with its order.",
  ),
  decimal: optional(
    z.union([decimalStyle, mapOf(decimalStyle)]),
    "The decimal mark in numbers whose column leaves it open, or single columns, each with its mark.",
  ),
});
