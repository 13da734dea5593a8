import * as HttpApi from "effect/http-api/HttpApi"
import { expect, test } from "vitest"
import { Api } from "./definition/index.ts"
import { asAdmin, origin, refusal, serve, token } from "./test-support/serve.ts"

const routes = []
HttpApi.reflect(Api, { onGroup() {}, onEndpoint: ({ endpoint }) => routes.push(`${endpoint.method} ${endpoint.path}`) })

const open = "open"
const everyone = ["viewer", "approver", "operator", "admin"]
const readers = ["viewer", "operator", "admin"]
const operators = ["operator", "admin"]
const admins = ["admin"]

/** Who may use each route, and a body that fits it. */
const table = {
  "GET /api/health": [open],
  "GET /api/auth/link": [open],
  "POST /api/auth/sign-in": [open],
  "GET /api/auth/options": [open],
  "GET /api/auth/invitation": [open],
  "POST /api/auth/invitation": [open],
  "GET /api/auth/oidc": [open],
  "GET /api/auth/callback/oidc": [open],
  "POST /api/auth/change-password": [everyone, { current: "", password: "" }],
  "GET /api/docs": [everyone],
  "GET /api/openapi.json": [everyone],
  "GET /api/v1/dev": [everyone],
  "GET /api/v1/events": [everyone],
  "GET /api/v1/me": [everyone],
  "POST /api/auth/set-password": [everyone, { email: "", password: "" }],
  "GET /api/v1/flows": [readers],
  "POST /api/v1/flows/:name/plan": [operators, { payload: {} }],
  "POST /api/v1/runs": [operators, { flow: "Wait", payload: {} }],
  "GET /api/v1/runs": [readers],
  "GET /api/v1/runs/:id": [readers],
  "GET /api/v1/runs/:id/graph": [readers],
  "GET /api/v1/runs/:id/compact-graph": [readers],
  "GET /api/v1/runs/:id/values": [readers],
  "GET /api/v1/runs/:id/family": [readers],
  "GET /api/v1/runs/:id/undos": [readers],
  "GET /api/v1/runs/:id/poll": [readers],
  "GET /api/v1/runs/:id/history": [readers],
  "GET /api/v1/runs/:id/timeline": [readers],
  "GET /api/v1/runs/:id/items": [readers],
  "GET /api/v1/runs/:id/node": [readers],
  "POST /api/v1/runs/:id/resume": [operators],
  "POST /api/v1/runs/:id/interrupt": [operators],
  "POST /api/v1/runs/:id/free-id": [operators],
  "POST /api/v1/runs/:id/quarantine": [operators, { reason: "checking" }],
  "POST /api/v1/runs/:id/skip-undo": [operators, { undo: 1, note: "checking" }],
  "POST /api/v1/runs/:id/resolve-rollbacks": [operators, { note: "checking" }],
  "POST /api/v1/runs/:id/signal": [operators, { name: "go", value: 1 }],
  "POST /api/v1/runs/:id/steps/:key/decide": [operators, { decision: "fail" }],
  "GET /api/v1/runs/:id/resume-preview": [readers],
  "POST /api/v1/runs/:id/decide-repeat": [operators, { steps: ["key"], decision: "run" }],
  "GET /api/v1/runs/:id/steps/:key/decide-preview": [readers],
  "GET /api/v1/runs/:id/waits/:waitId/preview": [readers],
  "POST /api/v1/runs/:id/waits/:waitId/retry-now": [operators],
  "POST /api/v1/runs/:id/waits/:waitId/wake-now": [operators],
  "POST /api/v1/bulk/resume-preview": [operators, { ids: [] }],
  "GET /api/v1/runs/:id/adoption-preview": [readers],
  "POST /api/v1/runs/:id/adoption-preview": [readers, {}],
  "POST /api/v1/runs/:id/adoption-preview/alike": [readers, { difference: "" }],
  "POST /api/v1/runs/:id/adopt": [operators, { state: "" }],
  "POST /api/v1/adoptions": [operators, { difference: "", runs: [] }],
  "GET /api/v1/runs/:id/retry-preview": [readers],
  "POST /api/v1/runs/:id/retry": [operators, { node: "root", state: "" }],
  "GET /api/v1/overview": [readers],
  "GET /api/v1/restored-items": [readers],
  "POST /api/v1/restored-items/release": [operators],
  "POST /api/v1/restored-items/drop": [operators],
  "GET /api/v1/workers": [readers],
  "GET /api/v1/run-count": [readers],
  "GET /api/v1/run-export": [readers],
  "GET /api/v1/views": [readers],
  "POST /api/v1/views": [readers, { name: "Mine", query: "" }],
  "DELETE /api/v1/views/:id": [readers],
  "POST /api/v1/bulk": [operators, { action: "resume", ids: [] }],
  "GET /api/v1/bulk/:id": [operators],
  "GET /api/v1/bulk/:id/results": [operators],
  "POST /api/v1/bulk/:id/stop": [operators],
  "GET /api/v1/tasks": [everyone],
  "GET /api/v1/tasks/:id": [everyone],
  "POST /api/v1/tasks/:id/answer": [["approver", ...operators], { value: true }],
  "GET /api/v1/task-count": [everyone],
  "GET /api/v1/tasks/:id/next": [everyone],
  "POST /api/v1/tasks/:id/forecast": [everyone, { value: true }],
  "POST /api/v1/tasks/:id/reassign": [operators, { assignees: [] }],
  "GET /api/v1/assignees": [operators],
  "GET /api/v1/audit": [operators],
  "GET /api/v1/audit/export": [operators],
  "GET /api/v1/channels": [operators],
  "GET /api/v1/deliveries": [operators],
  "POST /api/v1/deliveries/:id/retry": [operators],
  "GET /api/v1/people": [admins],
  "POST /api/v1/people": [admins, { email: "ann@example.com", role: "admin" }],
  "POST /api/v1/people/:id/link": [admins],
  "POST /api/v1/people/:id/role": [admins, { role: "admin" }],
  "POST /api/v1/people/:id/remove": [admins],
  "GET /api/v1/groups": [admins],
  "POST /api/v1/groups": [admins, { name: "finance" }],
  "POST /api/v1/groups/:id/members": [admins],
  "POST /api/v1/groups/:id/remove": [admins],
  "GET /api/v1/tokens": [admins],
  "POST /api/v1/tokens": [admins, { name: "ci", role: "admin" }],
  "POST /api/v1/tokens/:id/revoke": [admins],
  "POST /api/auth/sign-out": [everyone]
}
const guarded = Object.keys(table).filter((route) => table[route][0] !== open)

const call = (box, route, headers) => {
  const [method, path] = route.split(" ")
  const body = table[route][1] && JSON.stringify(table[route][1])
  return box.send(`${path.replaceAll(/:\w+/g, "1")}?node=root&format=csv`, { method, body, headers })
}

test("the table of who may do what has every route of the definition", () => {
  expect(Object.keys(table).toSorted()).toEqual(routes.toSorted((a, b) => (a < b ? -1 : 1)))
})

test("every route but health and sign-in refuses a stranger", async () => {
  const box = await serve()
  const { cookie } = await box.signInByLink()
  const strangers = [
    {},
    { authorization: "Bearer wrong" },
    { authorization: `Basic ${token}` },
    { authorization: "Bearer wrong", cookie },
    { cookie: cookie.replace("=", "=x") }
  ]
  for (const headers of strangers) {
    for (const route of guarded) {
      expect(await refusal(call(box, route, headers)), route).toMatchObject({ status: 401, code: "unauthenticated" })
    }
  }
})

test.each(everyone)("the %s role can use its routes and no others", async (role) => {
  const box = await serve()
  const session = await box.signInByLink()
  await box.database.user.updateMany({ data: { role } })
  const { secret } = await box.api.createToken({ name: role, role })
  for (const headers of [session, { authorization: `Bearer ${secret}` }]) {
    for (const route of guarded) {
      const { status, body } = await call(box, route, headers)
      await body?.cancel()
      expect([401, 500], route).not.toContain(status)
      expect(status === 403, route).toBe(!table[route][0].includes(role))
    }
  }
})

test("the open routes take a stranger", async () => {
  const box = await serve()
  for (const route of Object.keys(table).filter((each) => !guarded.includes(each))) {
    expect([401, 403, 500], route).not.toContain((await call(box, route, {})).status)
  }
})

test.each([undefined, ""])("no token is good when the admin token is %j", async (adminToken) => {
  const box = await serve({ adminToken })
  for (const authorization of ["Bearer ", "Bearer undefined"]) {
    expect((await box.send("/api/v1/me", { headers: { authorization } })).status).toBe(401)
  }
})

test("none of better-auth's own routes can be reached", async () => {
  const box = await serve()
  const body = JSON.stringify({ name: "x", email: "x@example.com", password: "a long password" })
  for (const path of ["sign-up/email", "sign-in/email", "update-user"]) {
    expect((await box.post(`/api/auth/${path}`, body, {})).status).toBe(401)
    expect(await refusal(box.post(`/api/auth/${path}`, body))).toMatchObject({ status: 404, code: "route_not_found" })
  }
})

test.each([
  [{ host: "other.example" }, "foreign_host"],
  [{ host: "127.0.0.1:3001" }, "foreign_host"],
  [{ origin: "http://127.0.0.1:3001" }, "foreign_origin"],
  [{ origin: "null" }, "foreign_origin"],
  [{ "sec-fetch-site": "cross-site" }, "foreign_origin"],
  [{ "sec-fetch-site": "same-site" }, "foreign_origin"]
])("a request with %j is refused even with good credentials", async (headers, code) => {
  const box = await serve()
  const body = JSON.stringify({ flow: "Wait", payload: {} })
  expect(await refusal(box.post("/api/v1/runs", body, { ...asAdmin, ...headers }))).toMatchObject({ status: 403, code })
  expect(await refusal(box.post("/api/auth/sign-in", "{}", headers))).toMatchObject({ status: 403, code })
  expect((await box.api.listRuns()).items).toEqual([])
})

test("behind a proxy with TLS, the public origin is served, linked to and given a secure cookie", async () => {
  const box = await serve({ origins: ["https://flows.example", origin] })
  const link = await box.link()
  expect(link).toMatch(/^https:\/\/flows\.example\/api\/auth\/link\?token=/)
  const headers = { host: "Flows.example:443", origin: "https://flows.example" }
  expect((await box.send(link, { headers })).headers.get("set-cookie")).toMatch(/^__Secure-.*; Secure/)
  for (const served of ["https://flows.example", origin]) {
    const { headers } = await box.guardPage("/runs", { headers: { host: new URL(served).host } })
    expect(headers.get("location")).toBe(`${served}/sign-in?next=%2Fruns`)
  }
})

test("health answers a probe for any host, and tells a stranger no cause", async () => {
  const ready = await (await serve()).send("/api/health", { headers: { host: "probe.example" } })
  expect([ready.status, await ready.json()]).toEqual([200, { status: "ok" }])

  const starting = await serve({ begin: false })
  const message = "Runs cannot be served."
  expect(await refusal(starting.send("/api/health"))).toEqual({ status: 503, code: "unavailable", message })
  await expect(starting.api.health()).rejects.not.toMatchObject({ message })
})

test("a page sends a stranger to sign in, lets a session through, and refuses a foreign host", async () => {
  const box = await serve()
  const next = async (path) =>
    new URL((await box.guardPage(path)).headers.get("location"), origin).searchParams.get("next")
  expect(await next("/runs/a%2Fb?node=root")).toBe("/runs/a%2Fb?node=root")
  expect(await next(`${origin}//other.example`)).toBe("/other.example")
  expect(await next("/runs/icon.svg")).toBe("/runs/icon.svg")
  expect(await box.guardPage("/sign-in?next=%2F")).toBeUndefined()
  expect(await box.guardPage("/_next/static/app.js")).toBeUndefined()
  expect(await box.guardPage("/runs", { headers: await box.signInByLink() })).toBeUndefined()
  expect((await box.guardPage("/sign-in", { headers: { host: "other.example" } })).status).toBe(403)
})

test("the OpenAPI document has every route, with the credentials that it needs", async () => {
  const box = await serve()
  const { paths, components } = await (await box.send("/api/openapi.json", { headers: asAdmin })).json()
  for (const route of routes) {
    const [method, path] = route.split(" ")
    const { security } = paths[path.replaceAll(/:(\w+)/g, "{$1}")][method.toLowerCase()]
    expect(security.flatMap(Object.keys), route).toEqual(table[route][0] === open ? [] : ["bearer", "session"])
  }
  expect(Object.keys(components.securitySchemes)).toEqual(["bearer", "session"])
  expect(Object.keys(paths["/api/v1/runs"].post.responses)).toEqual(expect.arrayContaining(["200", "409", "422"]))
})
