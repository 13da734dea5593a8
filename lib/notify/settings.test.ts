import * as Effect from "effect/Effect"
import { inspect } from "node:util"
import { expect, test } from "vitest"
import { readSettings } from "../host/settings.ts"
import { mailTo, secret, webhookTo } from "./test-support/office.ts"

const read = (env) => readSettings("flows.ts", {}, env)
const complaint = (env) => Effect.runSync(Effect.flip(read(env))).message
const all = {
  ...webhookTo("https://example.com/hush"),
  ...mailTo("smtps://me:hush@mail.example.com"),
  SIGNALBOX_SLACK_URL: "https://example.com/hush"
}

test("notifications are off until a channel is configured", () => {
  expect(Effect.runSync(read({ SIGNALBOX_SLACK_URL: "", SIGNALBOX_REMIND_MINUTES: "5" })).notifications).toBeUndefined()
})

test("settings that are printed show no secret", () => {
  const env = { ...all, SIGNALBOX_MAIL_OPERATORS: "a@example.com, b@example.com", SIGNALBOX_REMIND_MINUTES: "5" }
  const { notifications } = Effect.runSync(read(env))
  expect(notifications).toMatchObject({
    mail: { operators: ["a@example.com", "b@example.com"] },
    remindMillis: 300_000
  })
  expect(inspect(notifications, { depth: 9 }) + JSON.stringify(notifications)).not.toMatch(/hush|whsec/)
})

test.each([
  ["SIGNALBOX_WEBHOOK_URL", "hush"],
  ["SIGNALBOX_WEBHOOK_URL", "https://me:hush@example.com"],
  ["SIGNALBOX_WEBHOOK_SECRET", "whsec_hush"],
  ["SIGNALBOX_WEBHOOK_SECRET", `${secret}!hush`],
  ["SIGNALBOX_SLACK_URL", "ftp://example.com/hush"],
  ["SIGNALBOX_SMTP_URL", "https://me:hush@example.com"],
  ["SIGNALBOX_SMTP_URL", "smtp://me:hush%@example.com"],
  ["SIGNALBOX_SMTP_URL", "smtp://hush@example.com"],
  ["SIGNALBOX_SMTP_URL", "smtp://me:hush@example.com?debug=true"],
  ["SIGNALBOX_MAIL_FROM", "hush@example.com\nBcc: b@example.com"],
  ["SIGNALBOX_MAIL_OPERATORS", "a@example.com, hush"],
  ["SIGNALBOX_REMIND_MINUTES", "0"]
])("%s=%j stops the start, and is not repeated", (name, value) => {
  const message = complaint({ ...all, [name]: value })
  expect(message).toContain(`${name} must be`)
  expect(message).not.toContain("hush")
})

test.each(Object.keys(all).filter((name) => !name.includes("SLACK")))(
  "a channel without %s stops the start",
  (name) => {
    expect(complaint({ ...all, [name]: "" })).toContain(`so ${name} must be set too`)
  }
)
