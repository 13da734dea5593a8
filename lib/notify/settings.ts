/** Which channels are on. It all comes from the environment, and no complaint repeats a value. */
import * as Data from "effect/Data"
import * as Effect from "effect/Effect"
import * as Redacted from "effect/Redacted"
import { isAddress } from "./text.ts"

export interface WebhookSettings {
  readonly url: Redacted.Redacted<string>
  readonly secret: Redacted.Redacted<string>
}

export interface MailSettings {
  readonly url: Redacted.Redacted<string>
  readonly from: string
  readonly operators: ReadonlyArray<string>
}

export interface NotifySettings {
  readonly webhook: WebhookSettings | undefined
  readonly slack: { readonly url: Redacted.Redacted<string> } | undefined
  readonly mail: MailSettings | undefined
  readonly remindMillis: number
}

/** A variable is wrong, or one that must come with it is missing. */
export class BadSetting extends Data.TaggedError("signalbox/BadSetting")<{ readonly message: string }> {}

const urlIn = (text: string) => (!/\s/.test(text) && URL.canParse(text) ? new URL(text) : undefined)

const isHttpUrl = (text: string) => {
  const url = urlIn(text)
  return url !== undefined && /^https?:$/.test(url.protocol) && url.username + url.password === ""
}

const decodes = (text: string) => {
  try {
    return decodeURIComponent(text) !== ""
  } catch {
    return false
  }
}

const isSmtpUrl = (text: string) => {
  const url = urlIn(text)
  if (!url || !/^smtps?:$/.test(url.protocol) || url.hostname === "") return false
  const login = [url.username, url.password]
  return /^\/?$/.test(url.pathname + url.search + url.hash) && (login.join("") === "" || login.every(decodes))
}

const isSecret = (text: string) => {
  const key = Buffer.from(text.slice("whsec_".length), "base64")
  return text === `whsec_${key.toString("base64")}` && key.length >= 24
}

const listIn = (text: string) => text.split(",").map((item) => item.trim())

const httpUrl = [isHttpUrl, "an http or https URL with no user name or password"] as const

const rules = {
  SIGNALBOX_WEBHOOK_URL: httpUrl,
  SIGNALBOX_WEBHOOK_SECRET: [
    isSecret,
    '"whsec_" and then at least 24 bytes in base64. Make one with: echo "whsec_$(openssl rand -base64 32)"'
  ],
  SIGNALBOX_SLACK_URL: httpUrl,
  SIGNALBOX_SMTP_URL: [
    isSmtpUrl,
    "smtp://HOST:PORT or smtps://HOST:PORT with no path or query, and any USER:PASSWORD@ percent-encoded"
  ],
  SIGNALBOX_MAIL_FROM: [isAddress, "one bare address, such as signalbox@example.com"],
  SIGNALBOX_MAIL_OPERATORS: [(text) => listIn(text).every(isAddress), "bare addresses with commas between them"],
  SIGNALBOX_REMIND_MINUTES: [(text) => /^[1-9]\d{0,5}$/.test(text), "a whole number from 1 to 999999"]
} satisfies Record<string, readonly [fits: (text: string) => boolean, wanted: string]>

type Variable = keyof typeof rules

const together: ReadonlyArray<ReadonlyArray<Variable>> = [
  ["SIGNALBOX_WEBHOOK_URL", "SIGNALBOX_WEBHOOK_SECRET"],
  ["SIGNALBOX_SMTP_URL", "SIGNALBOX_MAIL_FROM", "SIGNALBOX_MAIL_OPERATORS"]
]

/** Undefined while no channel is configured. An empty variable counts as unset. */
export const readNotifySettings = Effect.fnUntraced(function* (
  env: Readonly<Record<string, string | undefined>>
): Effect.fn.Return<NotifySettings | undefined, BadSetting> {
  const read = (name: Variable) => env[name]?.trim() ?? ""
  for (const name of Object.keys(rules) as Array<Variable>) {
    const [fits, wanted] = rules[name]
    if (read(name) && !fits(read(name))) return yield* new BadSetting({ message: `${name} must be ${wanted}.` })
  }
  for (const names of together) {
    const given = names.find(read)
    const missing = names.filter((name) => !read(name)).join(" and ")
    if (given && missing) return yield* new BadSetting({ message: `${given} is set, so ${missing} must be set too.` })
  }

  const urlOf = (name: Variable) => (read(name) ? { url: Redacted.make(read(name)) } : undefined)
  const webhook = urlOf("SIGNALBOX_WEBHOOK_URL")
  const slack = urlOf("SIGNALBOX_SLACK_URL")
  const mail = urlOf("SIGNALBOX_SMTP_URL")
  if (!webhook && !slack && !mail) return undefined
  return {
    webhook: webhook && { ...webhook, secret: Redacted.make(read("SIGNALBOX_WEBHOOK_SECRET")) },
    slack,
    mail: mail && { ...mail, from: read("SIGNALBOX_MAIL_FROM"), operators: listIn(read("SIGNALBOX_MAIL_OPERATORS")) },
    remindMillis: Number(read("SIGNALBOX_REMIND_MINUTES") || 60) * 60_000
  }
})
