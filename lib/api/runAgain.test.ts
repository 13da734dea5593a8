import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import * as Redacted from "effect/Redacted"
import * as Schema from "effect/Schema"
import { expect, test } from "vitest"
import { Action, Flow, Interpreter } from "../flow/index.ts"
import { maskedValue } from "./client.ts"
import { serve } from "./test-support/serve.ts"

const Secret = Schema.Redacted(Schema.String)
const payload = { hosts: Schema.Array(Schema.Struct({ name: Schema.String, key: Secret })), pins: Schema.Array(Secret) }
const Connect = Action.make("connect", { payload, success: Schema.String })
const Sync = Flow.make("sync", { payload, success: Schema.String, body: (given) => Connect.call(given) })

const connect = Connect.toLayer(({ hosts, pins }) =>
  Effect.succeed(
    [...hosts.map(({ name, key }) => `${name}:${Redacted.value(key)}`), ...pins.map(Redacted.value)].join(" ")
  )
)

const host = (name: string, key: string = maskedValue) => ({ name, key })

test("running again gives each item of a list its own secret, or none", async () => {
  const box = await serve({ flows: Layer.merge(connect, Interpreter.layer(Sync)) })
  const first = { hosts: [host("a", "A"), host("b", "B")], pins: ["1", "2"] }
  const { id: secretsFrom } = await box.run("sync", first, "completed")
  const again = (hosts: Array<unknown>, pins: Array<string> = []) =>
    box.run("sync", { hosts, pins }, "completed", { secretsFrom }).then(
      ({ result }) => result,
      ({ code }) => code
    )

  expect(await again([host("b")])).toBe("b:B")
  expect(await again([host("b"), host("a")])).toBe("b:B a:A")
  expect(await again([host("c", "C"), host("a"), host("b")])).toBe("c:C a:A b:B")
  expect(await again([host("a2"), host("b2"), host("c", "C")])).toBe("a2:A b2:B c:C")
  expect(await again([host("a", "new"), host("b")], [maskedValue, "3"])).toBe("a:new b:B 1 3")

  expect(await again([host("b2")])).toBe("secret_missing")
  expect(await again([host("b2"), host("c", "C")])).toBe("secret_missing")
  expect(await again([], [maskedValue])).toBe("secret_missing")
})
