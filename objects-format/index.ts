// Bytes to values and back, with no I/O, for Node and browsers alike.

export * from "./bundle.ts";
export * from "./cbor.ts";
export * from "./commit.ts";
export * from "./delta.ts";
export * from "./delta-base.ts";
export * from "./digest.ts";
export * from "./ed25519.ts";
export * from "./ed25519-portable.ts";
export * from "./envelope.ts";
export * from "./format-error.ts";
export * from "./identity.ts";
export * from "./journal.ts";
export * from "./name.ts";
export * from "./object.ts";
export * from "./pack.ts";
export * from "./pack-index.ts";
export * from "./record.ts";
export * from "./record-json.ts";
export * from "./statement.ts";
export * from "./tag.ts";
export * from "./tree.ts";
