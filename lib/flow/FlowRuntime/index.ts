/** The contract between the authoring library and an engine. */
export * from "./errors.ts"
export * from "./instance.ts"
export * from "./port.ts"
export type * from "./records.ts"
