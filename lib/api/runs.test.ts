import { expect, test } from "vitest"
import { serve } from "./test-support/serve.ts"

const calls = (graph) => graph.nodes.filter((node) => node.kind === "ActionCall")
const offered = (run) => Object.keys(run.commands).filter((name) => run.commands[name].available)

test("flows are listed with their descriptions and payload schemas", async () => {
  const { items } = await (await serve()).api.listFlows()
  const named = (name) => items.find((flow) => flow.name === name)
  expect(named("Echo").description).toBe("Gives back its value")
  expect(named("Vault").payloadSchema.properties).toEqual({
    pin: { type: "string", writeOnly: true },
    owner: { type: "string" }
  })
})

test("a completed run has its payload and result, and what it lacks is absent", async () => {
  const run = await (await serve()).run("Echo", { value: 7 }, "completed")
  expect(run).toMatchObject({ flow: "Echo", payload: { value: 7 }, result: 7, waits: [], startedBy: "admin token" })
  expect(Object.values(run)).not.toContain(null)
  expect(run).not.toHaveProperty("error")
  expect(run.commands.interrupt).toEqual({ available: false, reason: "The run has completed." })
})

test("a key gives one run, and an id cannot be used again for another payload", async () => {
  const { api } = await serve()
  const start = (value, more) => api.startRun({ flow: "Echo", payload: { value }, ...more })
  expect(await start(1, { key: "k" })).toEqual(await start(1, { key: "k" }))
  await start(1, { id: "mine" })
  await expect(start(2, { id: "mine" })).rejects.toMatchObject({ status: 409 })
})

test("a start that is sent again gives one run, and leaves a key in charge", async () => {
  const { api } = await serve()
  const start = (more) => api.startRun({ flow: "Echo", payload: { value: 1 }, ...more })
  const first = await start({ requestId: "a" })
  expect(await start({ requestId: "a" })).toEqual(first)
  expect(await start({ requestId: "b" })).not.toEqual(first)
  expect(await api.getRun(first.id)).not.toHaveProperty("key")
  const keyed = await start({ requestId: "a", key: "k" })
  expect(keyed).not.toHaveProperty("existed")
  expect(await start({ requestId: "b", key: "k" })).toEqual({ ...keyed, existed: true })
  expect(await start({ requestId: "c", id: first.id })).toEqual({ ...first, existed: true })
  expect(await start({ key: "k" })).toEqual(keyed)
})

test("a failed run says whether its error is typed or a defect", async () => {
  const box = await serve()
  expect(await box.run("Fail", { typed: true }, "failed")).toMatchObject({
    error: { _tag: "Declined", why: "no funds" },
    errorKind: "failure"
  })
  expect(await box.run("Fail", { typed: false }, "failed")).toMatchObject({
    error: { message: "a bug" },
    errorKind: "defect"
  })
})

test("the list is newest first, filters, and pages without a gap while runs are added", async () => {
  const box = await serve()
  for (const id of ["a_1", "ax1", "b%1"]) await box.run("Echo", { value: 1 }, "completed", { id })
  const { id: keyed } = await box.run("Wait", {}, "suspended", { key: "order-77" })
  const ids = async (query) => (await box.api.listRuns(query)).items.map((run) => run.id)

  expect(await ids({ flow: "Echo" })).toEqual(["b%1", "ax1", "a_1"])
  expect((await box.api.listRuns({ status: "suspended" })).items).toMatchObject([{ id: keyed, waitReason: "event" }])
  expect([await ids({ q: "ORDER" }), await ids({ q: "%" })]).toEqual([[keyed], ["b%1"]])
  expect(await ids({ q: "_1", limit: 1 })).toEqual(["a_1"])

  const first = await box.api.listRuns({ limit: 2 })
  await box.run("Echo", { value: 1 }, "completed")
  const second = await box.api.listRuns({ limit: 2, cursor: first.nextCursor })
  expect([...first.items, ...second.items].map((run) => run.id)).toEqual([keyed, "b%1", "ax1", "a_1"])
  expect(second.nextCursor).toBeNull()
})

test("each kind of wait says what would end it", async () => {
  const box = await serve()
  const waitOf = async (flow) => (await box.run(flow, {}, "suspended")).waits
  expect(await waitOf("Wait")).toMatchObject([{ reason: "event", signal: "go", needsResume: false }])
  expect(await waitOf("Nap")).toMatchObject([{ reason: "timer", wakeAt: expect.any(Number), needsResume: false }])
  expect(await waitOf("Park")).toMatchObject([{ reason: "paperwork", needsResume: true }])
  expect(await waitOf("Hold")).toMatchObject([{ reason: "failure", subject: "Break", needsResume: true }])
})

test("a parent and its child point at each other, and a signal finishes both", async () => {
  const box = await serve()
  const parent = await box.run("Parent", {}, "suspended")
  const child = await box.reaches(parent.children[0].id, "suspended")
  expect(parent).toMatchObject({ childCount: 1, waits: [{ reason: "child", childId: child.id }] })
  expect(child.parentId).toBe(parent.id)
  await box.api.signal(child.id, "go", { n: 0 })
  expect((await box.reaches(parent.id, "completed")).result).toEqual({ n: 0 })
  await expect(box.api.signal(child.id, "go", 1)).rejects.toMatchObject({ status: 409 })
})

test("a step that is backing off shows its attempt, its error and its next try", async () => {
  const box = await serve()
  const run = await box.run("Retry", {}, "suspended")
  expect(run.retrying).toMatchObject([{ action: "Flake", attempt: 1, error: { why: "busy" }, retryAt: run.wakeAt }])
  expect(calls(await box.api.getGraph(run.id))).toMatchObject([{ id: run.retrying[0].node, state: "waiting" }])
})

test("a quarantine shows who and why, holds a signal until the resume, and is audited", async () => {
  const box = await serve()
  const { id } = await box.run("Wait", {}, "suspended")
  await expect(box.api.quarantine(id, " ")).rejects.toMatchObject({ status: 422 })
  const held = await box.api.quarantine(id, "Looks odd")
  expect(held).toMatchObject({
    status: "quarantined",
    quarantine: { cause: "operator", causes: [{ message: "Looks odd", actor: "admin token", steps: [] }] }
  })
  expect(offered(held)).toEqual(["resume", "interrupt", "signal"])
  expect((await box.api.signal(id, "go", 1)).status).toBe("quarantined")
  await box.api.resume(id, "It is fine")
  expect(await box.reaches(id, "completed")).not.toHaveProperty("quarantine")
  const reasons = await box.database.audit.findMany({
    where: { runId: id, reason: { not: null } },
    orderBy: { id: "asc" }
  })
  expect(reasons).toMatchObject([{ reason: "Looks odd" }, { reason: "It is fine", actor: "admin token" }])
})

const cutOffPayment = async () => {
  const before = await serve()
  await before.api.startRun({ flow: "Payment", payload: {}, id: "pay" })
  await before.until(() => before.database.entry.count({ where: { kind: "started" } }), Boolean)
  const box = await before.restart()
  await box.until(
    () => box.api.getRun("pay"),
    (run) => run.commands.decide.available
  )
  return box
}

test("a payment cut off by a restart waits for a person to decide it", async () => {
  const box = await cutOffPayment()
  const { id, ...run } = await box.reaches("pay", "quarantined")
  expect(run).toMatchObject({
    quarantine: { cause: "outcome_unknown" },
    unknownSteps: [{ action: "Pay", attempt: 1, decidable: true }]
  })
  expect(offered(run)).toEqual(["interrupt", "quarantine", "signal", "decide"])
  expect(calls(await box.api.getGraph(id))).toMatchObject([{ state: "unknown", tier: "irreversible" }])
  await expect(box.api.resume(id)).rejects.toMatchObject({ status: 409 })

  const decide = (result) => box.api.decide(id, run.unknownSteps[0].key, { decision: "happened", result })
  await expect(decide(5)).rejects.toMatchObject({ status: 422 })
  await decide("receipt")
  expect(await box.reaches(id, "completed")).toMatchObject({ result: "receipt", unknownSteps: [] })
})

test("an unknown outcome outlives its cancelled run, and can still be decided", async () => {
  const box = await cutOffPayment()
  await box.api.interrupt("pay")
  const run = await box.reaches("pay", "cancelled")
  expect(run).toMatchObject({ unknownOutcomes: 1, unknownSteps: [{ action: "Pay", decidable: true }] })
  expect(offered(run)).toEqual(["decide"])
  expect(calls(await box.api.getGraph("pay"))).toMatchObject([{ state: "unknown" }])
  const decided = await box.api.decide("pay", run.unknownSteps[0].key, { decision: "did_not_happen" })
  expect(decided).toMatchObject({ status: "cancelled", unknownOutcomes: 0, unknownSteps: [] })
})

test("a step that was stopped beside a failure is told from one that never began", async () => {
  const box = await serve()
  const { id } = await box.run("Beside", {}, "failed")
  const graph = await box.api.getGraph(id)
  const skipped = calls(graph).filter(({ state }) => state === "skipped")
  expect(Object.fromEntries(skipped.map((node) => [node.action, node.interrupted]))).toEqual({ Hang: true })
  expect(skipped).toHaveLength(2)
  expect(await box.api.loadGraph(id)).toEqual(graph)
  const node = skipped.find(({ action }) => action === "Hang").id
  expect(await box.api.getNode(id, { node })).toMatchObject({ interrupted: true })
})

test("the graph shows the arm that was taken, and a node shows its step's values", async () => {
  const box = await serve()
  const { id } = await box.run("Choose", { left: false }, "completed")
  const graph = await box.api.getGraph(id)
  expect(calls(graph).map(({ role, state }) => `${role} ${state}`)).toEqual([
    "subject built",
    "then skipped",
    "else built"
  ])
  expect(graph.nodes.at(-1)).toMatchObject({ id: "root", kind: "FlowCall", state: "built" })
  const taken = calls(graph)[2]
  expect(graph.edges).toContainEqual(expect.objectContaining({ from: taken.id, to: taken.parent }))
  expect((await box.api.getNode(id, { node: taken.id })).steps).toMatchObject([
    { action: "Copy", input: { value: "right" }, attempts: [{ attempt: 1, state: "succeeded", result: "right" }] }
  ])
  await expect(box.api.getNode(id, { node: "elsewhere" })).rejects.toMatchObject({ status: 404 })
})

test("a run that handed off keeps its first payload, and has a graph for each round", async () => {
  const box = await serve()
  const run = await box.run("Relay", { value: 3 }, "completed")
  expect(run).toMatchObject({ flow: "Relay", currentFlow: "Echo", rounds: 2, payload: { value: 3 }, result: 3 })
  expect(await box.api.getGraph(run.id)).toMatchObject({ round: 1, flow: "Echo" })
  expect(await box.api.getGraph(run.id, { round: 0 })).toMatchObject({ round: 0, flow: "Relay" })
  await expect(box.api.getGraph(run.id, { round: 2 })).rejects.toMatchObject({ status: 404, code: "round_not_found" })
})

test("a secret is masked in the payload, the result and the step", async () => {
  const box = await serve()
  const run = await box.run("Vault", { pin: "hunter2", owner: "ada" }, "completed")
  const node = await box.api.getNode(run.id, { node: calls(await box.api.getGraph(run.id))[0].id })
  const masked = { pin: "<redacted>" }
  expect(run).toMatchObject({ payload: { ...masked, owner: "ada" }, result: masked })
  expect(node.steps).toMatchObject([{ input: masked, attempts: [{ result: masked }] }])
  expect(JSON.stringify([run, node])).not.toContain("hunter2")
})

test("a run with no plan yet has an empty graph", async () => {
  const box = await serve()
  const { id } = await box.run("Wait", {}, "suspended")
  await box.database.entry.deleteMany({ where: { seq: { gt: 0 } } })
  expect(await box.api.getGraph(id)).toEqual({ round: 0, flow: "Wait", nodes: [], edges: [] })
})

test.each(["{", "null", "{}", '[["x"]]'])("columns that were overwritten with %s break no page", async (junk) => {
  const box = await serve()
  const done = await box.run("Echo", { value: 1 }, "completed")
  const asking = await box.run("Ask", { request: {} }, "suspended")
  await box.api.quarantine(asking.id, "Looks odd")
  const damages = [
    () => box.database.entry.updateMany({ data: { input: "{", exit: junk } }),
    () => box.database.wait.updateMany({ data: { detail: junk } }),
    () => box.database.quarantine.updateMany({ data: { detail: junk } }),
    () => box.database.entry.updateMany({ where: { kind: { not: "plan" } }, data: { data: junk } }),
    () => box.database.plan.updateMany({ data: { graph: junk } }),
    () => box.database.entry.updateMany({ data: { data: junk } })
  ]
  for (const damage of damages) {
    await damage()
    expect((await box.api.listRuns()).items).toHaveLength(2)
    await box.api.listTasks()
    expect((await box.api.getRun(asking.id)).quarantine.cause).toBe("operator")
    const damaged = expect.stringMatching(/damaged/)
    expect(await box.api.getRun(done.id)).toMatchObject({ payloadOmitted: damaged, outcomeOmitted: damaged })
    for (const node of (await box.api.getGraph(done.id)).nodes) await box.api.getNode(done.id, { node: node.id })
  }
  expect((await box.api.getGraph(done.id)).damage).toMatch(/damaged/)
})
