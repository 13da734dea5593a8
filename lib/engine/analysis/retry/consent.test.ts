import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import { describe, expect, test } from "vitest"
import { Action, Interpreter, WaitFor } from "../../../flow/index.ts"
import { Node } from "../../../plan/index.ts"
import { flowOf } from "../../test-support/steps.ts"
import { operator } from "../../test-support/world.ts"
import { chain, fatesOf, irreversible, keyed, makeBench, repeatsOf } from "./test-support/bench.ts"

const paying =
  (policies, shape = (body) => body, amount = 10) =>
  (step) => {
    const [load, pay, tell] = [step("load"), step("pay", policies), step("tell")]
    return () => shape(chain(load(), pay(amount), tell()), step)
  }
const mapped = (body) => Node.map(body, (value) => value)
const isOneKey = (keys) => keys.length > 1 && new Set(keys).size === 1

describe("keys and consent", () => {
  test.each([
    ["keyless", "failed", irreversible, "kept", true],
    ["keyless", "succeeded", irreversible, "new", true],
    ["keyed", "failed", keyed, "kept", false],
    ["keyed", "succeeded", keyed, "new", true]
  ])("a %s step that %s", async (_, state, policies, key, needsConsent) => {
    const bench = await makeBench(paying(policies), state === "failed" ? "pay" : "tell")
    await bench.begin()
    const preview = await bench.preview("pay")
    expect(repeatsOf(preview)).toEqual([["pay", state, key, needsConsent]])
    if (needsConsent) {
      const refused = bench.send("pay", { state: preview.state, consent: ["another"] })
      await expect(refused).rejects.toMatchObject({ code: "consent_required" })
    }
    expect(await bench.retry("pay")).toMatchObject({ status: "completed", calls: ["pay", "tell"] })
    expect(isOneKey(bench.keysOf("pay"))).toBe(key === "kept")
  })

  test("a keyed step that threw until its retries ran out may have taken effect", async () => {
    const retryPolicy = { initialMs: 1, factor: 1, maxMs: 1, maxAttempts: 1 }
    const pay = Action.make("pay", { payload: {}, ...keyed, retryPolicy })
    const bench = await makeBench(() => [
      flowOf(() => pay.call({})),
      pay.implement(() => Promise.reject(new Error("reset")))
    ])
    await bench.begin()
    expect(repeatsOf(await bench.preview("pay"))).toEqual([["pay", "unknown", "kept", false]])
  })

  test("an irreversible action that moves out of a kept child needs consent to run again", async () => {
    const bench = await makeBench((step) => {
      const [child, tell] = [flowOf(step("pay", irreversible), "child"), step("tell")]
      return () => chain(child.child({}), tell())
    }, "tell")
    await bench.begin()
    await bench.engine().reaches("run", "failed")
    expect(repeatsOf(await bench.preview("tell"))).toEqual([])
    await bench.deploy((step) => {
      const [child, tell, pay] = [flowOf(step("note"), "child"), step("tell"), step("pay", irreversible)]
      return () => chain(child.child({}), tell(), pay())
    })
    const preview = await bench.preview("tell")
    expect(repeatsOf(preview)).toEqual([["pay", "succeeded", "new", true]])
    await expect(bench.send("tell", { state: preview.state })).rejects.toMatchObject({ code: "consent_required" })
    expect(await bench.retry("tell")).toMatchObject({ status: "completed", calls: ["tell", "pay"] })
  })

  test("an irreversible action that moves out of a kept step needs consent to run again", async () => {
    const inline = Action.make({ name: "pay", ...irreversible, execute: Effect.void })
    const bench = await makeBench((step) => {
      const [outer, tell] = [step("outer", {}, inline), step("tell")]
      return () => chain(outer(), tell())
    }, "tell")
    await bench.begin()
    expect(repeatsOf(await bench.preview("tell"))).toEqual([])
    await bench.deploy((step) => {
      const [outer, tell, pay] = [step("outer"), step("tell"), step("pay", irreversible)]
      return () => chain(outer(), tell(), pay())
    })
    const preview = await bench.preview("tell")
    expect(repeatsOf(preview)).toEqual([["pay", "succeeded", "new", true]])
    await expect(bench.send("tell", { state: preview.state })).rejects.toMatchObject({ code: "consent_required" })
    expect(await bench.retry("tell")).toMatchObject({ status: "completed", calls: ["tell", "pay"] })
  })

  test("a step beside the chosen one whose outcome is unknown needs consent, unless a person decides it", async () => {
    const code = (step) => {
      const [pay, check] = [step("pay", irreversible), step("check")]
      return () => Node.all({ pay: pay(), check: check() })
    }
    const bench = await makeBench(code)
    const held = bench.steps.hold("pay")
    await bench.engine().run(bench.engine().control.start({ flow: "flow", payload: {}, id: "run" }, operator))
    await held.entered
    await bench.engine().crash()
    await bench.deploy(code)
    await bench.engine().reaches("run", "quarantined")
    await bench.cancel()
    const preview = await bench.preview("check")
    expect(repeatsOf(preview)).toEqual([["pay", "unknown", "kept", true]])

    const [{ id: key }] = preview.repeats
    const { run, control } = bench.engine()
    await run(control.decide("run", key, { _tag: "happened", result: "paid" }, operator))
    const stale = bench.send("check", { state: preview.state, consent: [key] })
    await expect(stale).rejects.toMatchObject({ code: "run_moved" })
    expect(await bench.retry("check")).toMatchObject({ status: "completed", calls: ["check"] })
  })

  test("inside a step that runs again, what succeeded gets a new key and what failed keeps its own", async () => {
    const seen = { charge: [], mail: [] }
    const inner = (name, fails) =>
      Action.make({
        name,
        ...keyed,
        error: Schema.String,
        execute: Effect.flatMap(Action.CurrentInvocationKey, (key) =>
          seen[name].push(key) <= fails ? Effect.fail("down") : Effect.void
        )
      })
    const bench = await makeBench((step) => {
      const outer = step("outer", {}, Effect.andThen(inner("charge", 0), inner("mail", 2)))
      return () => outer()
    })
    await bench.begin()
    expect(repeatsOf(await bench.preview("outer"))).toEqual([
      ["charge", "succeeded", "new", true],
      ["mail", "failed", "uncertain", true]
    ])
    const { id } = await bench.retry("outer")
    expect((await bench.retry("outer", id)).status).toBe("completed")
    expect([new Set(seen.charge).size, new Set(seen.mail).size]).toEqual([3, 1])
  })
})

describe("changed code", () => {
  const failedAt = async (name, policies) => {
    const bench = await makeBench(paying(policies), name)
    await bench.begin()
    return bench
  }

  test("a finished step is kept when its address has moved, and behind a new step", async () => {
    const bench = await failedAt("tell", irreversible)
    await bench.deploy((step) => {
      const audit = step("audit")
      return paying(irreversible, (body) => mapped(Node.andThen(audit(), body)))(step)
    })
    expect(await bench.retry("tell")).toMatchObject({ status: "completed", calls: ["audit", "tell"] })
  })

  test("a finished step whose input has changed needs consent, and the old preview no longer holds", async () => {
    const bench = await failedAt("tell", irreversible)
    const { state } = await bench.preview("tell")
    await bench.deploy(paying(irreversible, undefined, 11))
    await expect(bench.send("tell", { state })).rejects.toMatchObject({ code: "run_moved" })
    const preview = await bench.preview("tell")
    expect(fatesOf(preview)).toMatchObject({ load: "keep", pay: "changed" })
    expect(repeatsOf(preview)).toEqual([["pay", "succeeded", "new", true]])
  })

  test("a finished step with a changed input is not taken for a later call of its action", async () => {
    const version = (amount) => (step) => {
      const [pay, quote] = [step("pay", irreversible), step("quote")]
      return () => chain(pay(amount), Node.bindPlanned(quote(), pay))
    }
    const bench = await makeBench(version(10), "quote")
    await bench.begin()
    await bench.deploy(version(11))
    expect(repeatsOf(await bench.preview("quote"))).toEqual([["pay", "succeeded", "new", true]])
  })

  test("a failed step keeps its key when it has moved and its input was mended", async () => {
    const bench = await failedAt("pay", keyed)
    await bench.deploy(paying(keyed, mapped, 11))
    expect(repeatsOf(await bench.preview("pay"))).toEqual([["pay", "failed", "kept", false]])
    await bench.retry("pay")
    expect(isOneKey(bench.keysOf("pay"))).toBe(true)
  })

  /** The retry is admitted on one version of the code, and is first driven on another. */
  const overtaken = async (bench, action, version) => {
    await bench.engine().run(bench.engine().control.drain(0))
    const id = await bench.start(action)
    bench.failing.clear()
    await bench.deploy(version)
    return bench.engine().rests(id)
  }

  test.each([
    ["moved", paying(irreversible, mapped)],
    ["has another input", paying(irreversible, undefined, 11)]
  ])("the new run stops if other code drives it, in which a kept step %s", async (_, version) => {
    const bench = await failedAt("tell", irreversible)
    expect((await overtaken(bench, "tell", version)).status).toBe("quarantined")
    expect(bench.keysOf("pay")).toHaveLength(1)
  })

  const alone = (policies, shape) => (step) => {
    const pay = step("pay", policies)
    return () => shape(pay())
  }

  test.each([
    ["has moved", alone(keyed, mapped)],
    ["declares no key", alone(irreversible, (body) => body)]
  ])("the new run stops if a step that was let off consent %s", async (_, version) => {
    const bench = await makeBench(
      alone(keyed, (body) => body),
      "pay"
    )
    await bench.begin()
    const { id } = await overtaken(bench, "pay", version)
    expect(await bench.world.quarantines(id)).toMatchObject([{ message: expect.stringContaining("same idempotency") }])
    expect(bench.keysOf("pay")).toHaveLength(1)

    await bench.cancel(id)
    expect((await bench.retry("pay", id)).status).toBe("completed")
    expect(isOneKey(bench.keysOf("pay"))).toBe(true)
  })
})

describe("children", () => {
  const nested =
    (shape = (body) => body) =>
    (step) => {
      const [hold, pay, tell] = [step("hold", irreversible), step("pay", keyed), step("tell")]
      const grandchild = flowOf(() => shape(chain(hold(), pay())), "grandchild")
      const child = flowOf(() => grandchild.child({}), "child")
      return () => chain(child.child({}), tell())
    }
  const ended = async (broken) => {
    const bench = await makeBench(nested(), broken)
    await bench.begin()
    await bench.engine().reaches("run", "failed")
    return bench
  }
  const runOf = (bench, flow) => bench.world.client.run.findFirstOrThrow({ where: { flow } })

  test("a kept child does not run again, and its steps need consent once a later retry repeats it", async () => {
    const bench = await ended("tell")
    const { id, calls } = await bench.retry("tell")
    expect(calls).toEqual(["tell"])
    expect(repeatsOf(await bench.preview("child", id))).toEqual([
      ["hold", "succeeded", "new", true],
      ["pay", "succeeded", "new", true]
    ])
  })

  test("the rules for keys and consent hold at any depth, also where the child's plan has changed", async () => {
    const bench = await ended("pay")
    await bench.deploy(nested(mapped))
    expect(repeatsOf(await bench.preview("child"))).toEqual([
      ["hold", "succeeded", "new", true],
      ["pay", "failed", "kept", false]
    ])
    expect(await bench.retry("child")).toMatchObject({ status: "completed", calls: ["hold", "pay", "tell"] })
    expect([isOneKey(bench.keysOf("hold")), isOneKey(bench.keysOf("pay"))]).toEqual([false, true])
  })

  test("a child can be retried by itself, and a retry of its parent then knows what that did", async () => {
    const bench = await ended("pay")
    await bench.deploy(nested())
    const { id } = await runOf(bench, "grandchild")
    expect(await bench.retry("pay", id)).toMatchObject({ status: "completed", parentNo: null, calls: ["pay"] })
    expect(repeatsOf(await bench.preview("child"))).toContainEqual(["pay", "succeeded", "new", true])
    await bench.retry("child")
    expect(new Set(bench.keysOf("pay")).size).toBe(2)
    const late = bench.preview("grandchild", (await runOf(bench, "child")).id)
    await expect(late).rejects.toMatchObject({ code: "already_retried" })
  })

  test("a child whose run has been deleted is not kept, and needs consent", async () => {
    const bench = await ended("tell")
    await bench.world.client.run.deleteMany({ where: { flow: "child" } })
    expect(repeatsOf(await bench.preview("tell"))).toEqual([["child", "deleted", "new", true]])
  })

  test.each(["execute", "start"])("a run that a step began with %s counts as that step's", async (method) => {
    let hasFailed = false
    const bench = await makeBench((step) => {
      const pay = step("pay", irreversible)
      const child = flowOf(() => pay(), "child")
      const once = Effect.suspend(() => (hasFailed ? Effect.void : Effect.fail((hasFailed = true))))
      const outer = step("outer", {}, Effect.andThen(child[method]({}), once))
      return [flowOf(() => outer()), Interpreter.layer(child)]
    })
    await bench.begin()
    await bench.engine().reaches("run", "failed")
    await bench.engine().reaches((await runOf(bench, "child")).id, "completed")
    expect(repeatsOf(await bench.preview("outer"))).toEqual([["pay", "succeeded", "new", true]])
    expect((await bench.retry("outer")).status).toBe("completed")
    expect(await bench.world.client.run.count({ where: { flow: "child" } })).toBe(method === "execute" ? 2 : 1)
  })
})

describe("more than one retry", () => {
  test("a request that is sent twice gives one run, and a second operator is told of it", async () => {
    const bench = await makeBench(paying(keyed), "pay")
    await bench.begin()
    const { state } = await bench.preview("pay")
    const [first, again] = await Promise.all([bench.send("pay", { state }), bench.send("pay", { state })])
    expect(again).toBe(first)
    const refusal = { code: "already_retried", message: expect.stringContaining(first) }
    await expect(bench.send("pay", { state }, { by: { actor: "bo@example.com" } })).rejects.toMatchObject(refusal)
    expect(await bench.world.client.run.count()).toBe(2)
  })

  test("a run that has not ended is refused", async () => {
    const bench = await makeBench(() => () => WaitFor.action.call({ name: "go" }))
    await bench.begin()
    await expect(bench.preview(WaitFor.tag)).rejects.toMatchObject({ code: "run_not_ended" })
  })

  test.each([
    ["succeeded", "tell", "new", true],
    ["failed", "pay", "kept", false]
  ])("a step that %s is remembered by a retry that never came to it", async (state, broken, key, needsConsent) => {
    const bench = await makeBench(paying(keyed), broken)
    const { no } = await bench.begin()
    bench.failing.add("load")
    const id = await bench.start("load")
    await bench.engine().reaches(id, "failed")
    await bench.world.client.entry.deleteMany({ where: { runNo: no } })
    await bench.world.client.run.delete({ where: { no } })

    expect(repeatsOf(await bench.preview("load", id))).toEqual([["pay", state, key, needsConsent]])
    const third = await bench.retry("load", id)
    expect(isOneKey(bench.keysOf("pay"))).toBe(key === "kept")
    expect((await bench.preview("tell", third.id)).repeats).toEqual([])
    expect((await bench.preview("pay", third.id)).repeats).toHaveLength(1)
  })
})
