import * as Effect from "effect/Effect"
import { expect, test } from "vitest"
import { type Flags, originsOf, readSettings } from "./settings.ts"

const read = (flags: Flags, env = {}) => Effect.runSync(readSettings("flows.ts", flags, env))
const complaint = (flags: Flags, env = {}) => Effect.runSync(Effect.flip(readSettings("flows.ts", flags, env))).message

test("by default it serves loopback from a file of its own, whatever DATABASE_URL and empty variables say", () => {
  const env = { DATABASE_URL: "file:theirs.db", SIGNALBOX_HOST: "", SIGNALBOX_ADMIN_TOKEN: "" }
  expect(read({}, env)).toEqual({
    flowsFile: "flows.ts",
    port: 3000,
    hasPort: false,
    hasDatabase: false,
    host: "127.0.0.1",
    database: "file:.signalbox/signalbox.db",
    publicOrigin: undefined,
    adminToken: undefined
  })
})

test("each variable is read, and a flag wins over it", () => {
  const env = {
    SIGNALBOX_PORT: "4000",
    SIGNALBOX_HOST: "::1",
    SIGNALBOX_DATABASE_URL: "file:a.db",
    SIGNALBOX_PUBLIC_URL: "HTTPS://Flows.Example.com:443/",
    SIGNALBOX_ADMIN_TOKEN: "token"
  }
  expect(read({ port: "0" }, env)).toMatchObject({
    port: 0,
    host: "::1",
    database: "file:a.db",
    publicOrigin: "https://flows.example.com",
    adminToken: "token"
  })
})

test.each([
  ...["", "abc", "-1", "65536", "80.5", "0x50", " 80"].map((value) => ["port", value]),
  ...["", "http://localhost", "localhost:3000", "a b", "999.1.1.1"].map((value) => ["host", value]),
  ...["example.com", "ftp://example.com", "https://example.com/flows"].map((value) => ["public-url", value]),
  ...["0", "1.5", "many"].map((value) => ["max-active-runs", value]),
  ["workspaces", ""],
  ["log-format", "yaml"],
  ...["90", "0d", "3m", "1.5h", "-1d"].map((value) => ["retention", value]),
  ["database", ""]
])("--%s %j is refused by name and value", (name, value) => {
  const message = complaint({ [name]: value })
  expect(message).toContain(`--${name} must be`)
  expect(message).toContain(JSON.stringify(value))
})

test("runs are kept for ever, or for the days or hours that are given", () => {
  expect([{}, { retention: "2d" }, { retention: "1h" }].map((flags) => read(flags).retentionMillis)).toEqual([
    undefined,
    172_800_000,
    3_600_000
  ])
})

test("a bad variable is refused under its own name", () => {
  expect(complaint({}, { SIGNALBOX_PORT: "tcp://10.0.0.1:3000" })).toContain("SIGNALBOX_PORT must be")
})

test("an admin token that no header can carry is refused without being shown", () => {
  const message = complaint({}, { SIGNALBOX_ADMIN_TOKEN: "hunter2\n" })
  expect(message).toContain("SIGNALBOX_ADMIN_TOKEN")
  expect(message).not.toContain("hunter2")
})

test.each([
  [{ SIGNALBOX_WORKSPACES: "/srv/files" }, "is for PostgreSQL"],
  [{ SIGNALBOX_ADMIN_TOKEN: "hunter2", SIGNALBOX_METRICS_TOKEN: "hunter2" }, "must differ"],
  [{ OTEL_EXPORTER_OTLP_ENDPOINT: "127.0.0.1:4318" }, "OTEL_EXPORTER_OTLP_ENDPOINT must be a URL"],
  [{ OTEL_EXPORTER_OTLP_TRACES_ENDPOINT: "http://me:hunter2@127.0.0.1" }, "with no password"],
  [{ OTEL_EXPORTER_OTLP_ENDPOINT: "http://127.0.0.1:4317", OTEL_EXPORTER_OTLP_PROTOCOL: "grpc" }, `not "grpc"`]
])("%j is refused, and no secret is repeated", (env, words) => {
  expect(complaint({}, env)).toContain(words)
  expect(complaint({}, env)).not.toContain("hunter2")
})

test("traces are on only with an endpoint, and either of OpenTelemetry's switches turns them off", () => {
  const endpoint = { OTEL_EXPORTER_OTLP_ENDPOINT: "http://127.0.0.1:4318" }
  expect(read({}, endpoint).traces).toMatchObject({ protocol: "http/protobuf" })
  for (const off of [{ OTEL_TRACES_EXPORTER: "none" }, { OTEL_SDK_DISABLED: "true" }]) {
    expect(read({}, { ...endpoint, ...off }).traces).toBeUndefined()
  }
})

test("the origins are the public URL, the host and the loopback names, and never a wildcard", () => {
  const loopback = ["http://127.0.0.1:3000", "http://localhost:3000", "http://[::1]:3000"]
  const origins = (host: string, publicOrigin?: string) => originsOf({ host, publicOrigin }, 3000)
  for (const host of ["127.0.0.1", "0.0.0.0", "::"]) expect(origins(host)).toEqual(loopback)
  expect(origins("::1")[0]).toBe("http://[::1]:3000")
  expect(origins("Box", "https://example.com")).toEqual(["https://example.com", "http://box:3000", ...loopback])
  expect(originsOf({ host: "localhost", publicOrigin: undefined }, 80)[0]).toBe("http://localhost")
})
