/** `Context.merge` copies both of its contexts, which would be a twentieth of the cost of a step. */
import * as Context from "effect/Context"

/** Puts a layer's services over a step's. Most of them are the runtime's, and are there already. */
export const overlayOf = (services: Context.Context<never>) => {
  let entries: ReadonlyArray<readonly [Context.Key<never, unknown>, unknown]> | undefined
  return <R>(beneath: Context.Context<R>): Context.Context<R> => {
    entries ??= Array.from(services.mapUnsafe, ([key, service]) => [Context.Service<never, unknown>(key), service])
    let context = beneath
    for (const [key, service] of entries) {
      const isThere = service !== undefined && Context.getOrUndefined(beneath, key) === service
      if (!isThere) context = Context.add(context, key, service)
    }
    return context
  }
}
