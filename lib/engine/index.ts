/** The durable engine. It needs Node. */
export * as Engine from "./Engine.ts"
