/** Mail over SMTP, one message to a recipient. */
import * as Redacted from "effect/Redacted"
import { createTransport } from "nodemailer"
import type { MailSettings } from "../settings.ts"
import { escapeHtml, isAddress } from "../text.ts"
import { plainText, type Wording, wordingOf } from "../wording.ts"
import { type Channel, inBrackets, NotDelivered } from "./Channel.ts"

/** A password leaves this machine only under TLS. A relay on loopback seldom has a certificate worth checking. */
export const connectionOf = (url: URL) => {
  const host = url.hostname.replace(/^\[|\]$/g, "")
  const secure = url.protocol === "smtps:"
  const isLocal = ["127.0.0.1", "::1", "localhost"].includes(host)
  const auth = url.username
    ? { user: decodeURIComponent(url.username), pass: decodeURIComponent(url.password) }
    : undefined
  const port = Number(url.port || (secure ? 465 : 587))
  return { host, port, secure, auth, ignoreTLS: isLocal, requireTLS: !isLocal && auth !== undefined }
}

const html = ({ title, quote, facts, action, url }: Wording) =>
  [
    '<!doctype html><meta name="viewport" content="width=device-width">',
    '<body style="font: 16px/1.5 system-ui, sans-serif; overflow-wrap: anywhere">',
    `<h1 style="font-size: 20px">${escapeHtml(title)}</h1>`,
    quote &&
      `<blockquote style="margin: 0; padding-left: 12px; border-left: 3px solid #bbb; white-space: pre-wrap">${escapeHtml(quote)}</blockquote>`,
    `<p><a href="${escapeHtml(url)}" style="display: inline-block; padding: 12px 20px; border-radius: 6px; background: #1d4ed8; color: #fff; text-decoration: none">${action}</a></p>`,
    `<p>${facts.map(escapeHtml).join("<br>")}</p>`,
    "</body>"
  ].join("\n")

interface SmtpError {
  readonly code?: string
  readonly originalCode?: string
  readonly command?: string
  readonly responseCode?: number
}

const refused: Record<string, string> = { "MAIL FROM": "the sender", "RCPT TO": "the recipient", DATA: "the message" }

const explain = ({ code, originalCode, command = "", responseCode }: SmtpError) => {
  if (!responseCode) {
    return new NotDelivered({ message: `The mail server could not be reached${inBrackets(originalCode ?? code)}.` })
  }
  const what = { EAUTH: "the user name or password", ETLS: "TLS" }[code ?? ""] ?? refused[command] ?? "the connection"
  return new NotDelivered({
    message: `The mail server refused ${what} with code ${responseCode}.`,
    isPermanent: responseCode >= 500
  })
}

export const mailChannel = ({ url, from, operators }: MailSettings): Channel => {
  const transport = createTransport(connectionOf(new URL(Redacted.value(url))))
  return {
    name: "mail",
    concurrency: 4,
    operators,
    send: async (notice, { messageId, recipient, signal }) => {
      if (recipient === null || !isAddress(recipient)) {
        throw new NotDelivered({ message: "The recipient is not one mail address.", isPermanent: true })
      }
      // A question goes to approvers, who may not see runs.
      const wording = wordingOf(notice, { namesRun: notice.data.question === undefined })
      await transport
        .sendMail({
          from: { name: "Signalbox", address: from },
          to: { name: "", address: recipient },
          messageId: `<${messageId}@${from.split("@")[1]}>`,
          headers: { "Auto-Submitted": "auto-generated" },
          // A mail reader would decode `=?...?=`, and so undo the cleaning of the text inside it.
          subject: wording.title.replaceAll("=?", "= ?"),
          text: `${plainText(wording)}\n\n${wording.action}: ${wording.url}\n`,
          html: html(wording),
          signal
        })
        .catch((error: SmtpError) => {
          throw explain(error)
        })
    }
  }
}
