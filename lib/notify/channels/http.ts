/** The two channels that post JSON. */
import * as Redacted from "effect/Redacted"
import { STATUS_CODES } from "node:http"
import { Webhook } from "standardwebhooks"
import type { WebhookSettings } from "../settings.ts"
import { escapeSlack } from "../text.ts"
import { plainText, wordingOf } from "../wording.ts"
import { type Channel, inBrackets, NotDelivered } from "./Channel.ts"

const asksForPatience = new Set([408, 425, 429])

const post = async (url: Redacted.Redacted<string>, body: string, signal: AbortSignal, headers = {}) => {
  const response = await fetch(Redacted.value(url), {
    method: "POST",
    headers: { "content-type": "application/json", "user-agent": "Signalbox", ...headers },
    body,
    redirect: "manual",
    signal
  }).catch((error: { cause?: { code?: unknown } }) => {
    throw new NotDelivered({ message: `The receiver could not be reached${inBrackets(error.cause?.code)}.` })
  })
  // The status says all, and a body could be endless.
  response.body?.cancel().catch(() => undefined)
  if (response.ok) return
  const { status } = response
  const answered = `The receiver answered ${status} ${STATUS_CODES[status] ?? ""}`.trim()
  throw new NotDelivered({
    message: status < 400 ? `${answered}, and redirects are not followed.` : `${answered}.`,
    isPermanent: status < 500 && !asksForPatience.has(status),
    waitMillis: Number(response.headers.get("retry-after")) * 1_000 || 0
  })
}

export const webhookChannel = ({ url, secret }: WebhookSettings): Channel => {
  const signer = new Webhook(Redacted.value(secret))
  return {
    name: "webhook",
    concurrency: 8,
    send: (notice, { messageId, signal }) => {
      const body = JSON.stringify(notice)
      // The receiver holds this against its own clock, so it is the real time whichever clock the flows run on.
      const sentAt = new Date()
      return post(url, body, signal, {
        "webhook-id": messageId,
        "webhook-timestamp": String(Math.floor(sentAt.getTime() / 1_000)),
        "webhook-signature": signer.sign(messageId, sentAt, body)
      })
    }
  }
}

export const slackChannel = (url: Redacted.Redacted<string>): Channel => ({
  name: "slack",
  concurrency: 1,
  send: (notice, { signal }) => {
    const wording = wordingOf(notice)
    const text = `${escapeSlack(plainText(wording))}\n\n${wording.action}: ${wording.url}`
    const plain = { mrkdwn: false, link_names: false, unfurl_links: false, unfurl_media: false }
    return post(url, JSON.stringify({ text, ...plain }), signal)
  }
})
