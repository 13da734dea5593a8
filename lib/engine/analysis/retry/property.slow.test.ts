import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import * as Schema from "effect/Schema"
import fc from "fast-check"
import { expect, test } from "vitest"
import { Action, Flow, Interpreter } from "../../../flow/index.ts"
import { Node } from "../../../plan/index.ts"
import { makeWorld, operator } from "../../test-support/world.ts"

const runs = Number(process.env.RETRY_RUNS ?? 12)
const seed = Number(process.env.RETRY_SEED ?? 7)

const { sketch } = fc.letrec((tie) => ({
  step: fc.record({ is: fc.constantFrom("read", "pay", "post", "post", "nest"), reads: fc.boolean() }),
  sketch: fc.oneof({ maxDepth: 3 }, tie("step"), {
    weight: 4,
    arbitrary: fc.record({
      is: fc.constantFrom("then", "then", "bind", "all", "catch", "any", "branch", "child", "each", "each"),
      parts: fc.tuple(tie("sketch"), tie("sketch"))
    })
  })
}))

/** One retry: the edit before it, the steps that fail in it, and the step that it begins at. */
const turn = fc.record({
  edit: fc.constantFrom("none", "none", "wrap", "prefix", "input"),
  failing: fc.array(fc.nat(), { maxLength: 2 }),
  pick: fc.nat()
})

/** Each step has a `site` that no edit changes. `effects` is the outside world's own account of them. */
const makeShop = () => {
  const shop = { effects: [], failing: new Set(), sketch: undefined, edits: [] }
  let serial = 0
  const work = (site, isKeyed) =>
    Effect.flatMap(Action.CurrentInvocationKey, (key) => {
      // In a loop, a site goes on with the indexes of its items. A step is broken only in the second item.
      const ok = !shop.failing.has(site.replace(/(@1)+$/, ""))
      if (isKeyed !== undefined) shop.effects.push({ site, key, isKeyed, ok })
      return ok ? Effect.succeed(serial++) : Effect.fail("down")
    })
  const shape = { success: Schema.Any, error: Schema.Any }
  const payload = { site: Schema.String, input: Schema.Any }
  const actions = {
    read: Action.make("read", { ...shape, payload }),
    nest: Action.make("nest", { ...shape, payload }),
    pay: Action.make("pay", { ...shape, payload, tier: "irreversible" }),
    post: Action.make("post", { ...shape, payload, tier: "irreversible", idempotencyKey: ({ site }) => site })
  }
  const inner = (site) =>
    Action.make({ ...shape, name: "inner", tier: "irreversible", execute: work(`${site}/`, false) })

  const partAt = (site) => [...site].reduce((part, at) => part.parts[at], shop.sketch)
  const build = (site, given, items) => {
    const { is, reads } = partAt(site)
    const part =
      (at) =>
      (value = given, inItems = items) =>
        build(`${site}${at}`, value, inItems)
    const [first, second] = [part(0), part(1)]
    if (is === "each") {
      const item = (n) => Node.andThen(first(given, Node.text`${items}@${n}`), second(given, Node.text`${items}@${n}`))
      return Node.map(Node.forEach([0, 1, 2], item, { concurrency: 1 + (site.length % 2) }), ([value]) => value)
    }
    if (is === "then") return Node.andThen(first(), second())
    if (is === "bind") return Node.bindPlanned(first(), second)
    if (is === "all" || is === "any") return (is === "all" ? Node.all : Node.any)({ a: first(), b: second() })
    if (is === "catch") return Node.catch(first(), { onFailure: () => second() })
    if (is === "child")
      return Node.andThen(flow.child({ site: `${site}0`, items, input: site.length % 2 ? given : null }), second())
    // oxlint-disable-next-line unicorn/no-thenable
    if (is === "branch") return Node.branch(first(), { if: (n) => n % 2 === 0, then: second, else: Node.succeed })
    const edits = shop.edits.filter(({ edit, pick }) => edit === "input" && pick % 2 === site.length % 2).length
    return actions[is].call({ site: Node.text`${site}${items}`, input: [edits, reads ? given : null] })
  }
  const edited = (body, { edit }, n) => {
    if (edit === "prefix") return Node.andThen(actions.read.call({ site: `new ${n}`, input: null }), body)
    return edit === "wrap" ? Node.map(body, (value) => value) : body
  }
  const flow = Flow.make("flow", {
    ...shape,
    payload: { ...payload, items: Schema.String },
    body: ({ site, input, items }) => shop.edits.reduce(edited, build(site, input, items))
  })
  const layer = Layer.mergeAll(
    actions.read.toLayer(({ site }) => work(site)),
    actions.nest.toLayer(({ site }) => Effect.andThen(inner(site), work(site))),
    actions.pay.toLayer(({ site }) => work(site, false)),
    actions.post.toLayer(({ site }) => work(site, true)),
    Interpreter.layer(flow)
  )
  return Object.assign(shop, { layer })
}

const sitesOf = ({ parts }, site = "") => (parts ? parts.flatMap((part, at) => sitesOf(part, site + at)) : [site])

test(
  "over retries of random plans on edited code, nothing irreversible is done again without consent",
  async () => {
    const world = await makeWorld()
    const shop = makeShop()
    const engine = await world.start(shop.layer)
    const { retries } = engine.control
    const allEnded = () =>
      engine.until(async () => (await world.client.run.count({ where: { finishedAt: null } })) === 0)
    const tally = { consented: 0, deduplicated: 0 }

    const property = fc.asyncProperty(
      sketch,
      turn,
      fc.array(turn, { minLength: 3, maxLength: 3 }),
      async (plan, first, turns) => {
        const sites = sitesOf(plan)
        const breakSteps = ({ failing }) => (shop.failing = new Set(failing.map((n) => sites[n % sites.length])))
        Object.assign(shop, { sketch: plan, edits: [], effects: [] })
        breakSteps(first)
        let id = await engine.run(
          engine.control.start({ flow: "flow", payload: { site: "", items: "", input: null } }, operator)
        )
        await allEnded()

        for (const next of turns) {
          const { plan: recorded } = await world.history(id)
          const calls = recorded.ids.filter((_, at) => recorded.nodes[at].tier || recorded.nodes[at].mode === "child")
          const node = calls[next.pick % calls.length]
          shop.edits.push(next)
          breakSteps(next)
          const { state, repeats, doubts, obstacle } = await engine.run(retries.preview(id, { node }))
          expect(obstacle?.code, obstacle?.message).not.toBe("still_unfit")
          if (obstacle) continue
          const consent = repeats.filter(({ needsConsent }) => needsConsent).map((repeat) => repeat.id)
          const earlier = [...shop.effects]
          id = await engine.run(
            retries.retry(id, { node, state, consent, stands: doubts.map((doubt) => doubt.id) }, operator)
          )
          expect((await engine.reaches(id, "completed", "failed", "quarantined")).status).not.toBe("quarantined")
          await allEnded()

          for (const { site, key, isKeyed } of shop.effects.slice(earlier.length)) {
            expect(earlier.filter((effect) => effect.key === key && (effect.ok || effect.site !== site))).toEqual([])
            const last = earlier.findLast((effect) => effect.site === site)
            if (!last) continue
            const isDeduplicated = isKeyed && last.key === key
            // One consent stands for the same step in many items.
            const isCounted = site.includes("@") && repeats.some(({ count, needsConsent }) => count && needsConsent)
            expect(isDeduplicated || isCounted || consent.includes(last.key), site).toBe(true)
            tally[isDeduplicated ? "deduplicated" : "consented"]++
          }
        }
      }
    )
    await fc.assert(property, { seed, numRuns: runs, endOnFailure: true })
    expect(Math.min(tally.consented, tally.deduplicated)).toBeGreaterThan(0)
  },
  runs * 20_000
)
