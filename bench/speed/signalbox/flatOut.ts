/** A flows file that keeps its own server busy with runs of three steps, 100 at once. */
import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import { Chain, flows } from "./flows.ts"

const lane = Effect.repeat(Chain.execute({ count: 3 }), { times: 5_000 })
const load = Effect.replicateEffect(lane, 100, { concurrency: "unbounded", discard: true })

export default Layer.provideMerge(Layer.effectDiscard(Effect.forkScoped(load)), flows)
