import fc from "fast-check"
import { expect, test } from "vitest"
import { elementsOf } from "./elements.ts"
import { layOutEverything } from "./layers.ts"
import { foldAbove, layOut } from "./layout.ts"

const step = (action, state = "pending") => ({ kind: "ActionCall", action, state })
const constant = { kind: "Succeed" }
const inOrder = (first, next) => ({
  kind: "AndThen",
  children: [
    ["first", first],
    ["next", next]
  ]
})
const all = (members) => ({ kind: "All", children: members.map((member) => ["member", member]) })
const map = (source) => ({ kind: "Map", children: [["source", source]] })
const branch = (subject, yes, no) => ({
  kind: "Branch",
  children: [
    ["subject", subject],
    ["then", yes],
    ["else", no]
  ]
})
const recover = (tried, handler) => ({
  kind: "Catch",
  children: [
    ["protected", tried],
    ["failure", handler]
  ]
})

/** Lists a tree as the API does, with children before their parents. */
const planOf = (body) => {
  const nodes = []
  const stack = [{ kind: "FlowCall", children: [["body", body]] }]
  while (stack.length > 0) {
    const { children = [], ...node } = stack.pop()
    const id = `n${nodes.length}`
    nodes.push({ id, state: "pending", ...node })
    for (const [role, child] of children) stack.push({ name: role, ...child, role, parent: id })
  }
  return nodes.toReversed()
}

const steps = ({ placed }) => placed.filter(({ item }) => item.type === "step")

test("plumbing is folded away and steps keep their order", () => {
  const layout = layOut(planOf(inOrder(map(step("a")), inOrder(constant, all([step("b"), constant])))))
  expect(layout.placed.map(({ item }) => item.label ?? item.node.action)).toEqual(["Start", "a", "b", "End"])
})

test("branch arms and failure edges are labelled", () => {
  const { links } = layOut(planOf(recover(branch(step("a"), step("b"), constant), step("c"))))
  expect(links.flatMap(({ label }) => label ?? [])).toEqual([
    "Condition met",
    "Otherwise",
    "If it succeeds",
    "If it fails"
  ])
  expect(links.filter(({ failure }) => failure).map(({ to }) => to.node.action)).toEqual(["c"])
})

test("every step inside an arm that was not taken is skipped", () => {
  const untaken = { ...inOrder(step("b"), step("c")), state: "skipped" }
  const layout = layOut(planOf(branch(step("a", "built"), untaken, step("d", "running"))))
  expect(steps(layout).map(({ item }) => item.state)).toEqual(["built", "skipped", "skipped", "running"])
})

test("a wide group is one box until it is opened", () => {
  const plan = planOf(all(Array.from({ length: 10_000 }, () => step("a"))))
  const [, folded] = layOut(plan).placed
  expect(folded.item.members).toHaveLength(10_000)
  expect(steps(layOut(plan, new Set([folded.item.node.id])))).toHaveLength(10_000)
  expect(steps(layOut(planOf(all(Array.from({ length: foldAbove }, () => step("a"))))))).toHaveLength(foldAbove)
})

test("a chain far deeper than the call stack is laid out", () => {
  let body = step("a")
  for (let depth = 0; depth < 20_000; depth++) body = inOrder(step("a"), body)
  expect(steps(layOut(planOf(body)))).toHaveLength(20_001)
})

const { tree } = fc.letrec((tie) => ({
  tree: fc.oneof(
    { maxDepth: 4 },
    fc.constantFrom(step("a"), step("b"), constant),
    fc.tuple(tie("tree"), tie("tree")).map((parts) => inOrder(...parts)),
    fc.tuple(tie("tree"), tie("tree")).map((parts) => recover(...parts)),
    fc.tuple(tie("tree"), tie("tree"), tie("tree")).map((parts) => branch(...parts)),
    fc.array(tie("tree"), { maxLength: 3 }).map(all),
    tie("tree").map((member) => all([member, ...Array.from({ length: foldAbove }, () => step("a"))]))
  )
}))

const overlap = (a, b) => a.x < b.x + b.width && b.x < a.x + a.width && a.y < b.y + b.height && b.y < a.y + a.height

test("in any plan each step is drawn once, nothing overlaps and every line runs downwards", () => {
  fc.assert(
    fc.property(tree, (body) => {
      const plan = planOf(body)
      const layout = layOut(plan, new Set(plan.map(({ id }) => id)))
      const boxes = layout.placed.filter(({ item }) => item.type !== "frame")
      const tops = new Map(boxes.map(({ item, y }) => [item.id, y]))
      expect(tops.size).toBe(boxes.length)
      expect(steps(layout)).toHaveLength(plan.filter(({ kind }) => kind === "ActionCall").length)
      expect(boxes.some((a) => boxes.some((b) => a !== b && overlap(a, b)))).toBe(false)
      expect(layout.links.every(({ from, to }) => tops.get(from.id) < tops.get(to.id))).toBe(true)
    }),
    { seed: 1, numRuns: 200 }
  )
})

const toParents = (plan) =>
  plan.flatMap(({ id, parent }) => (parent ? [{ from: id, to: parent, reason: "value" }] : []))

test("the view of everything has each node and edge once, with no overlap and every edge running downwards", () => {
  fc.assert(
    fc.property(tree, (body) => {
      const plan = planOf(body)
      const { placed, links } = layOutEverything(plan, toParents(plan))
      const tops = new Map(placed.map(({ item, y }) => [item, y]))
      expect(placed).toHaveLength(plan.length)
      expect(new Set(placed.map(({ item }) => item.node))).toEqual(new Set(plan))
      expect(placed.some((a) => placed.some((b) => a !== b && overlap(a, b)))).toBe(false)
      expect(links.filter(({ from, to }) => tops.get(from) < tops.get(to))).toHaveLength(plan.length - 1)
    }),
    { seed: 1, numRuns: 50 }
  )
})

test("a view anywhere in 10,000 nodes gets its cards, their lines and little else", () => {
  const plan = planOf(all(Array.from({ length: 10_000 }, () => step("a"))))
  const layout = layOutEverything(plan, toParents(plan))
  const within = elementsOf(layout, new Set())
  for (const { x, y } of [layout.placed[0], layout.placed[5_000], layout.placed.at(-2)]) {
    const area = { x: x - 501, y: y - 401, width: 1_000, height: 800 }
    const { nodes, edges } = within(area)
    const seen = layout.placed.filter((place) => overlap(place, area) && place.item.node.parent)
    const ids = new Set(nodes.map(({ id }) => id))
    expect(edges.map(({ source }) => source)).toEqual(expect.arrayContaining(seen.map(({ item }) => item.id)))
    expect(edges.every(({ source, target }) => ids.has(source) && ids.has(target))).toBe(true)
    expect(nodes.length).toBeLessThan(400)
  }
})

test("a chain's steps are drawn under their names, and a decision under its label", () => {
  const decision = { ...branch(constant, step("pay"), constant), label: "Approved?" }
  const children = [
    ["step", { ...map(constant), name: "total" }],
    ["step", { ...decision, name: "paid" }],
    ["next", constant]
  ]
  const { placed, links } = layOut(planOf({ kind: "Steps", children }))
  const named = placed
    .filter(({ caption }) => caption)
    .map(({ caption, item }) => [caption, item.label ?? item.node.kind])
  expect(named).toEqual([
    ["Total", "Map"],
    ["Paid", "Approved?"]
  ])
  expect(links.flatMap(({ label }) => label ?? [])).toEqual(["Yes", "No"])
})
