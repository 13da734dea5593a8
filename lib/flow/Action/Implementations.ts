/** The table in which a driver finds an action's implementation by its tag. */
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import type * as Scope from "effect/Scope"
import { describeSharedName } from "../sharedNames.ts"
import { DuplicateImplementation } from "./errors.ts"
import type { Implementation } from "./model.ts"

/** The implementations that a composition has filed. */
export class Implementations extends Context.Service<
  Implementations,
  {
    /** Files an implementation until the scope closes. An override shadows the one before it for that long. */
    readonly add: (
      implementation: Implementation,
      options?: { readonly override?: boolean | undefined }
    ) => Effect.Effect<void, never, Scope.Scope>
    readonly get: (tag: string) => Implementation | undefined
    /** The one that counts, of each tag. */
    readonly all: () => ReadonlyArray<Implementation>
    /** Calls `listener` whenever one is filed. */
    readonly watch: (listener: () => void) => void
  }
>()("@smthrs/flow/Action/Implementations") {}

/** What a test has put in place of implementations, by tag. It outranks every table, a flow's private one too. */
export const Replacements = Context.Reference<ReadonlyMap<string, Implementation> | undefined>(
  "signalbox/Action/Replacements",
  { defaultValue: () => undefined }
)

const isSame = (a: Implementation, b: Implementation) =>
  a === b || (a.handler !== undefined && a.handler === b.handler && a.implementationVersion === b.implementationVersion)

const duplicate = ({ name, declaration: one }: Implementation, { declaration: other }: Implementation) =>
  one && other && one.declaredAt !== other.declaredAt
    ? new DuplicateImplementation({ name, conflict: describeSharedName("action", name, one, other) })
    : new DuplicateImplementation({ name })

export const makeImplementations = (): Implementations["Service"] => {
  const filed = new Map<string, Array<{ readonly implementation: Implementation; readonly override: boolean }>>()
  const listeners = new Set<() => void>()
  return {
    get: (tag) => filed.get(tag)?.at(-1)?.implementation,
    all: () => [...filed.values()].flatMap((entries) => entries.at(-1)?.implementation ?? []),
    watch: (listener) => void listeners.add(listener),
    add: (implementation, { override = false } = {}) =>
      Effect.suspend(() => {
        const { name } = implementation
        const entries = filed.get(name) ?? []
        const rival = entries.find((known) => !known.override && !isSame(known.implementation, implementation))
        if (!override && rival) return Effect.die(duplicate(rival.implementation, implementation))
        const entry = { implementation, override }
        // Layers side by side are built in no fixed order, so an override must win even if it came first.
        filed.set(name, override ? [...entries, entry] : [entry, ...entries])
        for (const listener of listeners) listener()
        return Effect.addFinalizer(() =>
          Effect.sync(() =>
            filed.set(
              name,
              filed.get(name)!.filter((e) => e !== entry)
            )
          )
        )
      })
  }
}

/** A table. It goes beneath the implementation layers, which file themselves in it as they are built. */
export const layerImplementations: Layer.Layer<Implementations> = Layer.sync(Implementations, makeImplementations)
