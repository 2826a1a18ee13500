/** Characters that would steer a terminal or reorder what it shows. Line feeds and tabs are handled apart. */
// eslint-disable-next-line no-control-regex
const CONTROLS = /[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]/g;

export function escapeControls(text: string): string {
  return text.replace(CONTROLS, (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`);
}

/** A user's value as it can stand in one cell of a table. */
export function oneLine(text: string): string {
  return escapeControls(text.replaceAll("\r", "\\r").replaceAll("\n", "\\n").replaceAll("\t", "\\t"));
}

/** Quotes the text that would otherwise look like some other value. */
export function unmistakable(value: string | null): string {
  return value !== null && /^$|^\s|\s$|^null$/i.test(value) ? JSON.stringify(value) : (value ?? "NULL");
}

/** `1 row`, `2,000 rows`. */
export function count(amount: number, singular: string, plural = `${singular}s`): string {
  return `${String(amount).replace(/\B(?=(\d{3})+$)/g, ",")} ${amount === 1 ? singular : plural}`;
}

/** `A, B, C and 7 more`. */
export function listNames(names: readonly string[], most = 12): string {
  return names.slice(0, most).join(", ") + (names.length > most ? ` and ${names.length - most} more` : "");
}

export function shortened(text: string, most: number): string {
  return text.length > most ? `${text.slice(0, most)}…` : text;
}

/** The start of a statement or of a result, on one line. */
export function excerpt(text: string, most: number): string {
  return shortened(text.replace(/\s+/g, " "), most);
}

export function duration(milliseconds: number): string {
  const seconds = Math.round(milliseconds / 1000);
  if (seconds < 60) return `${(milliseconds / 1000).toFixed(1)} s`;
  const minutes = Math.floor(seconds / 60);
  return minutes < 60 ? `${minutes} min ${seconds % 60} s` : `${Math.floor(minutes / 60)} h ${minutes % 60} min`;
}

export function indent(text: string, by = "  "): string {
  return text.replace(/^(?=.)/gm, by);
}
