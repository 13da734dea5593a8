/** A round that Signalbox 0.1.0 opened goes on reading as 0.1.0 did, so that nothing it accepted is refused on replay. */
import * as Context from "effect/Context"
import * as Fiber from "effect/Fiber"

export const ReadsLeniently = Context.Reference<boolean>("signalbox/ReadsLeniently", { defaultValue: () => false })

/** It asks the running fiber, because the callback of a `Node.map` is given no services. */
export const readsLeniently = (): boolean => Fiber.getCurrent()?.getRef(ReadsLeniently) ?? false
