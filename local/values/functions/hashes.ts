import { createHash } from "node:crypto";
import type { DataType } from "../../../syntax/data-types";
import { compilationError } from "../errors";
import { toVariant } from "../json/variant";
import { routine } from "../routines";
import { comparable, type Typed } from "../typed";
import { type Call, constant, define, type Definition, type Definitions, plain, textOrBytes } from "./definition";

export const HASH = { kind: "NUMBER", precision: 19, scale: 0 } as const satisfies DataType;

const otherSha2 = routine("sha2", (hex, bits) => createHash(`sha${bits}`).update(hex, "hex").digest("hex"));

/** A digest as lower-case hex. */
interface Digest {
  readonly hex: string;
  readonly bytes: number;
}

function digests(name: string, most: number, digest: (call: Call, value: string, size?: Typed) => Digest): Definitions {
  const giving = (result: (digest: Digest) => Typed): Definition =>
    define(1, most, (call, value, size?: Typed) => result(digest(call, textOrBytes(call, value), size)));
  return {
    [`${name} ${name}_HEX`]: giving(({ hex, bytes }) => ({ sql: hex, type: { kind: "VARCHAR", length: bytes * 2 } })),
    [`${name}_BINARY`]: giving(({ hex, bytes }) => ({ sql: `unhex(${hex})`, type: { kind: "BINARY", length: bytes } })),
  };
}

function sha2(call: Call, value: string, size?: Typed): Digest {
  const bits = size ? constant(call, size) : "256";
  if (!["224", "256", "384", "512"].includes(bits)) throw compilationError(`Invalid digest size ${bits} for SHA2`);
  return { hex: bits === "256" ? `sha256(${value})` : otherSha2(`hex(${value})`, bits), bytes: Number(bits) / 8 };
}

/** An unsigned 64-bit hash in which equal numbers of any scale agree. Its values are not Snowflake's. */
export function rowHash(call: Call, values: readonly Typed[]): string {
  const keys = values.map((value) => (value.type.kind === "NUMBER" ? toVariant(value, call) : comparable(value)));
  return `hash(${keys.join(", ")})`;
}

export function signed(unsigned: string): string {
  return `CAST(CAST(${unsigned} AS HUGEINT) - 9223372036854775808 AS BIGINT)`;
}

const nameBasedUuid = routine("uuid", (namespace, name) => {
  const bytes = createHash("sha1").update(namespace.replaceAll("-", ""), "hex").update(name).digest();
  bytes.writeUInt8((bytes.readUInt8(6) & 0x0f) | 0x50, 6);
  bytes.writeUInt8((bytes.readUInt8(8) & 0x3f) | 0x80, 8);
  return bytes.toString("hex", 0, 16).replace(/(.{8})(.{4})(.{4})(.{4})/, "$1-$2-$3-$4-");
});

export const HASH_FUNCTIONS: Definitions = {
  ...digests("MD5", 1, (_, value) => ({ hex: `md5(${value})`, bytes: 16 })),
  ...digests("SHA1", 1, (_, value) => ({ hex: `sha1(${value})`, bytes: 20 })),
  ...digests("SHA2", 2, sha2),
  HASH: define(1, Infinity, (call, ...values) => ({ sql: signed(rowHash(call, values)), type: HASH })),
  UUID_STRING: plain(["text?", "text?"], { kind: "VARCHAR", length: 36 }, (...args) => {
    if (args.length === 1) throw compilationError("UUID_STRING takes either no argument, or a namespace and a name");
    return args.length === 0 ? "CAST(uuid() AS VARCHAR)" : nameBasedUuid(...args);
  }),
};
