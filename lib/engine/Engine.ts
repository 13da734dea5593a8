/** The engine, for a program that runs flows by itself. */
import * as Layer from "effect/Layer"
import { type DatabaseError, layerDatabase, layerMemoryDatabase } from "../store/database/Database.ts"
import { layerOverDatabase, type Services, type Tuning } from "./layer.ts"

export { DatabaseError } from "../store/database/Database.ts"
export { StoreUnavailable } from "../store/write/Writer.ts"
export * from "./cache/errors.ts"
export * from "./values/errors.ts"
export { maxIdLength, maxNameBytes, maxValueBytes } from "./values/limits.ts"
export type { Services, Tuning }

/** An engine that keeps its runs in the database at a `file:` or `postgres:` URL, and takes up those that it finds there. */
export const layer = (options: Tuning & { readonly database: string }): Layer.Layer<Services, DatabaseError> =>
  Layer.provide(layerOverDatabase(options), layerDatabase(options.database))

/** The same engine over a database in memory. Its runs are gone when it closes. */
export const layerMemory: Layer.Layer<Services> = Layer.orDie(Layer.provide(layerOverDatabase(), layerMemoryDatabase))
