// The part of Pulumi's provider protocol that the stand-in speaks. The SDK's own classes decode text a character at a
// time, and also the fields that nobody reads, which is slow where each message holds a loader's SQL several times.
import type { MethodDefinition, ServiceDefinition } from "@grpc/grpc-js";
import { parse } from "protobufjs";
import type { Properties } from "./resource";

const { root } = parse(`
  syntax = "proto3";

  message Struct { map<string, Value> fields = 1; }
  message List { repeated Value values = 1; }
  message Value {
    oneof kind { int32 none = 1; double number = 2; string text = 3; bool flag = 4; Struct struct = 5; List list = 6; }
  }

  message Empty {}
  message PluginInfo { string version = 1; }
  message ConfigureRequest {
    Struct args = 2; bool acceptSecrets = 3; bool acceptResources = 4; bool sendsOldInputs = 5;
    bool sendsOldInputsToDelete = 6;
  }
  message ConfigureResponse { bool supportsPreview = 2; }
  message CheckRequest { string urn = 1; Struct olds = 2; Struct news = 3; }
  message CheckFailure { string property = 1; string reason = 2; }
  message CheckResponse { Struct inputs = 1; repeated CheckFailure failures = 2; }
  message DiffRequest { string urn = 2; Struct olds = 3; Struct news = 4; repeated string ignoreChanges = 5; }
  message DiffResponse {
    repeated string replaces = 1; bool deleteBeforeReplace = 3; int32 changes = 4; repeated string diffs = 5;
  }
  message CreateRequest { string urn = 1; Struct properties = 2; bool preview = 4; }
  message CreateResponse { string id = 1; Struct properties = 2; }
  message ReadRequest { string id = 1; string urn = 2; Struct properties = 3; Struct inputs = 4; }
  message ReadResponse { string id = 1; Struct properties = 2; Struct inputs = 3; }
  message UpdateRequest {
    string urn = 2; Struct olds = 3; Struct news = 4; repeated string ignoreChanges = 6; bool preview = 7;
  }
  message UpdateResponse { Struct properties = 1; }
  message DeleteRequest { string urn = 2; Struct properties = 3; }
`);

/** The values of `DiffResponse.changes`. */
export const DIFF = { none: 1, some: 2 };

interface Struct {
  readonly fields: Readonly<Record<string, Value>>;
}

type Value =
  | { readonly kind: "none"; readonly none: 0 }
  | { readonly kind: "number"; readonly number: number }
  | { readonly kind: "text"; readonly text: string }
  | { readonly kind: "flag"; readonly flag: boolean }
  | { readonly kind: "struct"; readonly struct: Struct }
  | { readonly kind: "list"; readonly list: { readonly values: readonly Value[] } };

function mapValues<From, To>(object: Readonly<Record<string, From>>, map: (value: From) => To): Record<string, To> {
  return Object.fromEntries(Object.entries(object).map(([key, value]) => [key, map(value)]));
}

const fromStruct = (struct: Struct | null): Properties => mapValues(struct?.fields ?? {}, fromValue);
const toStruct = (properties: Properties): Struct => ({ fields: mapValues(properties, toValue) });

function fromValue(value: Value): unknown {
  switch (value.kind) {
    case "none":
      return null;
    case "number":
      return value.number;
    case "text":
      return value.text;
    case "flag":
      return value.flag;
    case "struct":
      return fromStruct(value.struct);
    case "list":
      return value.list.values.map(fromValue);
  }
}

function toValue(value: unknown): Value {
  if (value === null || value === undefined) return { kind: "none", none: 0 };
  if (typeof value === "number") return { kind: "number", number: value };
  if (typeof value === "string") return { kind: "text", text: value };
  if (typeof value === "boolean") return { kind: "flag", flag: value };
  if (Array.isArray(value)) return { kind: "list", list: { values: value.map(toValue) } };
  return { kind: "struct", struct: toStruct(value as Properties) };
}

interface Codec {
  encode(fields: Properties): Buffer;
  decode(bytes: Buffer): Properties;
}

/** A handler sees each `Struct` of a message as a plain object. */
function codecOf(message: string): Codec {
  const type = root.lookupType(message);
  const structs = type.fieldsArray.filter((field) => field.type === "Struct").map((field) => field.name);
  return {
    encode(fields: Properties): Buffer {
      const given = structs.filter((key) => fields[key]).map((key) => [key, toStruct(fields[key] as Properties)]);
      return type.encode({ ...fields, ...Object.fromEntries(given) }).finish() as Buffer;
    },
    decode(bytes: Buffer): Properties {
      const fields = type.decode(bytes) as unknown as Properties;
      for (const key of structs) fields[key] = fromStruct(fields[key] as Struct | null);
      return fields;
    },
  };
}

function method(
  name: string,
  request = `${name}Request`,
  response = `${name}Response`,
): MethodDefinition<Properties, Properties> {
  const [asked, answered] = [codecOf(request), codecOf(response)];
  return {
    path: `/pulumirpc.ResourceProvider/${name}`,
    requestStream: false,
    responseStream: false,
    requestSerialize: asked.encode,
    requestDeserialize: asked.decode,
    responseSerialize: answered.encode,
    responseDeserialize: answered.decode,
  };
}

export const RESOURCE_PROVIDER = {
  getPluginInfo: method("GetPluginInfo", "Empty", "PluginInfo"),
  cancel: method("Cancel", "Empty", "Empty"),
  checkConfig: method("CheckConfig", "CheckRequest", "CheckResponse"),
  configure: method("Configure"),
  check: method("Check"),
  diff: method("Diff"),
  create: method("Create"),
  read: method("Read"),
  update: method("Update"),
  delete: method("Delete", "DeleteRequest", "Empty"),
} satisfies ServiceDefinition;

const unread = (bytes: Buffer): Buffer => bytes;

/** A call whose messages are handed on as they came. */
export const opaqueMethod = (name: string): MethodDefinition<Buffer, Buffer> => ({
  ...method(name, "Empty", "Empty"),
  requestSerialize: unread,
  requestDeserialize: unread,
  responseSerialize: unread,
  responseDeserialize: unread,
});
