import * as Context from "effect/Context"
import { expect, it } from "vitest"
import { overlayOf } from "./overlay.ts"

const [Same, Other, Added] = ["same", "other", "added"].map((name) => Context.Service(`overlay/${name}`))
const Unset = Context.Reference("overlay/unset", { defaultValue: () => "default" })

it("gives what a merge would, and the very same context if that has all the services", () => {
  const services = Context.make(Same, 1).pipe(Context.add(Other, "layer"), Context.add(Added, 3))
  const beneath = Context.make(Same, 1).pipe(Context.add(Other, "step"))
  for (const layer of [services, Context.add(services, Unset, undefined)]) {
    expect(overlayOf(layer)(beneath).mapUnsafe).toEqual(Context.merge(beneath, layer).mapUnsafe)
  }
  const whole = Context.merge(beneath, services)
  expect(overlayOf(services)(whole)).toBe(whole)
})
