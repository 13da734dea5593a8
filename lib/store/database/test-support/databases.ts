import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import * as ManagedRuntime from "effect/ManagedRuntime"
import { mkdtempSync, realpathSync, rmSync } from "node:fs"
import { tmpdir } from "node:os"
import { join } from "node:path"
import { onTestFinished } from "vitest"
import { Database, type DatabaseError, layerDatabase } from "../Database.ts"

/** A directory that is removed when the test ends. */
export const scratch = () => {
  const directory = realpathSync(mkdtempSync(join(tmpdir(), "signalbox-")))
  onTestFinished(() => rmSync(directory, { recursive: true, force: true }))
  return directory
}

export const scratchFile = () => join(scratch(), "test.db")

/** Builds the layer, and closes it when the test ends unless the test does so first. */
export const build = async (layer: Layer.Layer<Database, DatabaseError>) => {
  const runtime = ManagedRuntime.make(layer)
  const close = () => runtime.dispose()
  onTestFinished(close)
  return { ...(await runtime.runPromise(Database)), close }
}

export const open = (path = scratchFile()) => build(layerDatabase(`file:${path}`))

/** The error that opening `url` fails with. */
export const refusal = (url: string) => Effect.runPromise(Effect.flip(Effect.scoped(Layer.build(layerDatabase(url)))))
