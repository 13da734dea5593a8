/** Gives a sealed step another run's result, or offers its own to other runs. A fault in the cache never fails a step. */
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import { cachePolicyOf } from "../../flow/Action/CacheEnvironment.ts"
import { decodeJson } from "../../flow/codec.ts"
import { sha256 } from "../../plan/digest.ts"
import * as Results from "../../store/cache/results.ts"
import type { PrismaClient } from "../../store/database/Database.ts"
import type { Json } from "../../store/entries.ts"
import { skipsCache } from "../runtime/round/inheritedKeys.ts"
import type { Dispatch } from "../runtime/step/identify.ts"
import type { Body, Outcome, Run, Surroundings } from "../runtime/step/surroundings.ts"
import type { Tree } from "../workspace/tree.ts"
import { CacheCorruptionDetected } from "./errors.ts"
import { captureOutputs, hasSoundContents, measureReads, readsHaveMoved, restoreOutputs } from "./files.ts"
import { cacheKey } from "./key.ts"
import type { Writer } from "../../store/write/Writer.ts"

const noFiles = { outputs: new Map<string, never>(), contents: new Map<string, never>() }

class Reuse {
  /** Where the step's result belongs, and what was there when it looked. */
  #slot: { readonly key: string; readonly reads: Tree; readonly found: Results.CacheEntry | null } | undefined

  constructor(
    readonly client: PrismaClient,
    readonly writer: Writer,
    readonly dispatch: Dispatch,
    readonly environments: ReadonlyArray<string>,
    readonly surroundings: Surroundings
  ) {}

  around(body: Body): Body {
    return Effect.flatMap(this.#orNothing(this.#lookUp()), (hit) => (hit ? Effect.succeed(hit) : body))
  }

  publish({ data, exit }: Outcome): Effect.Effect<void> {
    const { action, round } = this.dispatch
    const slot = this.#slot
    const files = this.#files
    // A later run would not get what was written outside the boundary.
    if (!slot || !data.ok || data.cached || data.strayWrites || data.cleanup) return Effect.void
    const published = Effect.promise(async () => {
      if (files && (await readsHaveMoved(...files, slot.reads))) return
      const captured = files ? await captureOutputs(...files) : noFiles
      if (!captured) return
      const cached: Results.CachedResult = { exit: exit!, masks: data.exitMasks, outputs: [...captured.outputs] }
      const [key, result, createdAt] = [slot.key, JSON.stringify(cached), round.env.now()]
      const ttlMs = cachePolicyOf(action.annotations)?.ttlMs
      const expiresAt = ttlMs === undefined ? null : createdAt + ttlMs
      const entry = { key, result, digest: sha256(key + result), createdAt, expiresAt }
      await this.writer.command(Results.putResult(entry, captured.contents, slot.found))
    })
    return this.#orNothing(published)
  }

  get #files() {
    const { fileBoundary } = this.dispatch.action
    return fileBoundary && ([this.surroundings.directory!, fileBoundary] as const)
  }

  #orNothing<A>(effect: Effect.Effect<A>): Effect.Effect<A | undefined> {
    const message = `The action "${this.dispatch.action.name}" goes without the cache`
    // Not interruptible, so that no file is still being written once the step has given up its workspace.
    return Effect.catchDefect(Effect.uninterruptible(effect), (defect) =>
      Effect.as(Effect.logWarning(message, defect), undefined)
    )
  }

  #lookUp(): Effect.Effect<Exit.Exit<Json> | undefined> {
    const { client, dispatch } = this
    const { action, round } = dispatch
    const files = this.#files
    return Effect.gen({ self: this }, function* () {
      const reads = files ? yield* Effect.promise(() => measureReads(...files)) : noFiles.outputs
      if (!reads) return undefined
      const key = cacheKey(dispatch, this.environments, reads)
      const found = yield* Effect.promise(() => Results.findResult(client, key))
      this.#slot = { key, reads, found }
      if (skipsCache(round, dispatch.nodeId)) return undefined
      const ttlMs = cachePolicyOf(action.annotations)?.ttlMs ?? Infinity
      if (!found || round.env.now() - found.createdAt >= ttlMs) return undefined
      if (sha256(key + found.result) !== found.digest) return yield* this.#evict(found, "result")

      const { exit, masks, outputs } = JSON.parse(found.result) as Results.CachedResult
      const { value } = JSON.parse(exit) as { readonly value: Json }
      // Actions with one object key need not have one schema.
      if (Exit.isFailure(yield* Effect.exit(decodeJson(action.successSchema, value)))) return undefined
      if (files) {
        const contents = yield* Effect.promise(() => Results.findContents(client, key))
        if (!hasSoundContents(new Map(outputs), contents)) return yield* this.#evict(found, "output file")
        yield* Effect.promise(() => restoreOutputs(...files, new Map(outputs), contents))
      }
      round.passwords.learnFrom(exit)
      Object.assign(this.surroundings.notes, { cached: true, exitMasks: masks })
      return Exit.succeed(value)
    })
  }

  #evict(entry: Results.CacheEntry, part: string): Effect.Effect<undefined> {
    const { action } = this.dispatch
    const message = `A cached ${part} of "${action.name}" no longer matches its digest, so the step runs again`
    return Effect.logWarning(new CacheCorruptionDetected({ actionName: action.name, key: entry.key, message })).pipe(
      Effect.andThen(Effect.promise(() => this.writer.command(Results.evictResult(entry)))),
      Effect.as(undefined)
    )
  }
}

/** Puts the cache directly around the step's body, inside whatever else surrounds it. */
export const withReuse =
  (client: PrismaClient, writer: Writer, dispatch: Dispatch, environments: ReadonlyArray<string>, run: Run): Run =>
  (surroundings) => {
    const reuse = new Reuse(client, writer, dispatch, environments, surroundings)
    const outcome = run({ ...surroundings, around: (body) => surroundings.around(reuse.around(body)) })
    return Effect.tap(outcome, (recorded) => (recorded ? reuse.publish(recorded) : Effect.void))
  }
