/** Runs the engine and the API inside your own Next.js app. */
export type { Caller } from "../auth/supplied.ts"
export { withSignalbox } from "./config.ts"
export { embed, type Embedded, type EmbedOptions } from "./embed.ts"
