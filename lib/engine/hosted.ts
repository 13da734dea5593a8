import * as Layer from "effect/Layer"
import { type Database, type DatabaseError, layerDatabase } from "../store/database/Database.ts"
import type { Control } from "./commands/Control.ts"
import type { Options } from "./runtime/Core.ts"
import { layerOverDatabase, type Services, type Tuning } from "./layer.ts"

/** The engine as a host runs it: it takes up stored runs only once `Control.begin` says that all code is loaded. */
export const layerHosted = (
  options: Tuning & Pick<Options, "outbox" | "observer"> & { readonly database: string }
): Layer.Layer<Services | Control | Database, DatabaseError> =>
  Layer.provideMerge(layerOverDatabase({ ...options, isHosted: true }), layerDatabase(options.database))
