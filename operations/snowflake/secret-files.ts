// connections.toml and private keys. No message here may quote what they hold.
import { createPrivateKey } from "node:crypto";
import { existsSync, readFileSync, statSync } from "node:fs";
import { homedir } from "node:os";
import { parse } from "toml";
import { OperationError } from "../errors";

interface KeySettings {
  readonly privateKey?: string;
  readonly privateKeyPath?: string;
  readonly privateKeyPassphrase?: string;
}

export function readConnections(file: string): Record<string, Record<string, unknown> | undefined> {
  if (process.platform !== "win32" && statSync(file).mode & 0o022) {
    throw new OperationError(`Others can write to ${file}. Run: chmod 600 ${file}`);
  }
  const text = readText(file);
  try {
    return parse(text);
  } catch (error) {
    // The parser's own message may quote a secret.
    const { line, location } = error as { line?: number; location?: { start: { line: number } } };
    throw new OperationError(`${file} is not valid TOML, at line ${line ?? location?.start.line ?? 1}.`);
  }
}

/** Unlike a model, this never guesses an encoding: a wrong guess would be a wrong password. */
function readText(file: string): string {
  const bytes = readFileSync(file);
  const encoding = bytes[0] === 0xff ? "utf-16le" : bytes[0] === 0xfe ? "utf-16be" : "utf-8";
  try {
    return new TextDecoder(encoding, { fatal: true }).decode(bytes);
  } catch {
    throw new OperationError(`${file} has bytes that are no text. Save it as UTF-8.`);
  }
}

/** As the driver wants it: PKCS #8, not encrypted. */
export function readPrivateKey({ privateKey, privateKeyPath, privateKeyPassphrase }: KeySettings): string | undefined {
  const path = privateKeyPath?.replace(/^~(?=[/\\])/, homedir());
  if (!privateKey && path && !existsSync(path))
    throw new OperationError(`The private key file ${path} does not exist.`);
  const text = privateKey ?? (path && readText(path));
  if (!text) return undefined;
  try {
    const key = createPrivateKey({ key: text.replaceAll("\\n", "\n").trim(), passphrase: privateKeyPassphrase ?? "" });
    return key.export({ type: "pkcs8", format: "pem" }).toString();
  } catch {
    const fix = text.includes("ENCRYPTED")
      ? "It is encrypted, and snowflake:privateKeyPassphrase is missing or wrong."
      : "It must be PEM text, from -----BEGIN to the last dashes.";
    throw new OperationError(`The private key cannot be read. ${fix}`);
  }
}
