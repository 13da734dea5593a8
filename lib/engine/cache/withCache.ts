/** Gives a sealed step another run's result, or offers its own to other runs. A fault in the cache never fails a step. */
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import { cachePolicyOf } from "../../flow/Action/CacheEnvironment.ts"
import { decodeJson } from "../../flow/codec.ts"
import { sha256 } from "../../plan/digest.ts"
import * as Results from "../../store/cache/results.ts"
import type { Json } from "../../store/entries.ts"
import type { Writer } from "../../store/write/Writer.ts"
import { skipsCache } from "../runtime/round/inheritedKeys.ts"
import type { Dispatch } from "../runtime/step/identify.ts"
import type { Body, Outcome, RunAttempt } from "../runtime/step/middleware.ts"
import type { Tree } from "../workspace/tree.ts"
import { CacheCorruptionDetected } from "./errors.ts"
import { captureOutputs, hasSoundContents, measureReads, readsHaveMoved, restoreOutputs } from "./files.ts"
import { cacheKey } from "./key.ts"

const noFiles = { outputs: new Map<string, never>(), contents: new Map<string, never>() }

/** A cache hit would bring neither the files written outside the boundary nor the step's finalizers. */
const isWorthCaching = ({ data }: Outcome) => data.ok && !data.cached && !data.strayWrites && !data.cleanup

/** Wraps the step's body in the cache, inside any other wrapper. */
export const withCache =
  (writer: Writer, dispatch: Dispatch, environments: ReadonlyArray<string>, run: RunAttempt): RunAttempt =>
  (wrapper) => {
    const { action, round } = dispatch
    const { client } = round.env.reader
    const files = action.fileBoundary && ([wrapper.directory!, action.fileBoundary] as const)
    const ttlMs = cachePolicyOf(action.annotations)?.ttlMs
    /** Where the step's result belongs, and what was there at the look-up. */
    let slot: { readonly key: string; readonly reads: Tree; readonly found: Results.CacheEntry | null } | undefined

    // Not interruptible, so that no file is still being written once the step has given up its workspace.
    const ignoringFaults = <A>(effect: Effect.Effect<A>) =>
      Effect.catchDefect(Effect.uninterruptible(effect), (defect) =>
        Effect.as(Effect.logWarning(`The action "${action.name}" goes without the cache`, defect), undefined)
      )

    const evict = Effect.fnUntraced(function* (entry: Results.CacheEntry, part: string) {
      const message = `A cached ${part} of "${action.name}" no longer matches its digest, so the step runs again`
      yield* Effect.logWarning(new CacheCorruptionDetected({ actionName: action.name, key: entry.key, message }))
      yield* Effect.promise(() => writer.command(Results.evictResult(entry)))
      return undefined
    })

    const lookUp = Effect.gen(function* () {
      const reads = files ? yield* Effect.promise(() => measureReads(...files)) : noFiles.outputs
      if (!reads) return undefined
      const key = cacheKey(dispatch, environments, reads)
      const found = yield* Effect.promise(() => Results.findResult(client, key))
      slot = { key, reads, found }
      if (skipsCache(round, dispatch.nodeId)) return undefined
      if (!found || round.env.now() - found.createdAt >= (ttlMs ?? Infinity)) return undefined
      if (sha256(key + found.result) !== found.digest) return yield* evict(found, "result")

      const { exit, masks, outputs } = JSON.parse(found.result) as Results.CachedResult
      const { value } = JSON.parse(exit) as { readonly value: Json }
      // Two actions may share an object key and still have different schemas.
      if (Exit.isFailure(yield* Effect.exit(decodeJson(action.successSchema, value)))) return undefined
      if (files) {
        const contents = yield* Effect.promise(() => Results.findContents(client, key))
        if (!hasSoundContents(new Map(outputs), contents)) return yield* evict(found, "output file")
        yield* Effect.promise(() => restoreOutputs(...files, new Map(outputs), contents))
      }
      round.passwords.learnFrom(exit)
      Object.assign(wrapper.notes, { cached: true, exitMasks: masks })
      return Exit.succeed(value)
    })

    const publish = async ({ data, exit }: Outcome, { key, reads, found }: NonNullable<typeof slot>) => {
      if (files && (await readsHaveMoved(...files, reads))) return
      const captured = files ? await captureOutputs(...files) : noFiles
      if (!captured) return
      const cached: Results.CachedResult = { exit: exit!, masks: data.exitMasks, outputs: [...captured.outputs] }
      const [result, createdAt] = [JSON.stringify(cached), round.env.now()]
      const expiresAt = ttlMs === undefined ? null : createdAt + ttlMs
      const entry = { key, result, digest: sha256(key + result), createdAt, expiresAt }
      await writer.command(Results.putResult(entry, captured.contents, found))
    }

    const around = (body: Body) =>
      wrapper.around(Effect.flatMap(ignoringFaults(lookUp), (hit) => (hit ? Effect.succeed(hit) : body)))
    return Effect.tap(run({ ...wrapper, around }), (outcome) =>
      slot && outcome && isWorthCaching(outcome)
        ? ignoringFaults(Effect.promise(() => publish(outcome, slot!)))
        : Effect.void
    )
  }
