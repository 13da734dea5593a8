/** The typed HTTP client. It runs in Node and in a browser. */
export * from "./client/index.ts"
export * from "./definition/index.ts"
