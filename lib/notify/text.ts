/** Keeps users' text from being anything more than text. */

/** One mailbox, with nothing that a mail header or an SMTP command would read as more. */
export const isAddress = (text: string): boolean =>
  text.length <= 254 && /^[^\s\p{C}@<>()[\],;:"\\]+@[\p{L}\p{M}\p{N}._-]+$/u.test(text)

const clip = (text: string, limit: number) => {
  const characters = Array.from(text)
  return characters.length > limit ? `${characters.slice(0, limit - 1).join("")}…` : text
}

/** Terminal escapes, lone surrogates and marks that reorder text become visible, and every line break a line feed. */
export const paragraph = (text: string, limit: number): string =>
  clip(text.replace(/\r\n?|[\u2028\u2029]/g, "\n"), limit).replace(
    /(?![\n\t])[\p{Cc}\p{Cs}\u202a-\u202e\u2066-\u2069]/gu,
    "\ufffd"
  )

export const line = (text: string, limit = 200): string => paragraph(text.replace(/\s+/g, " ").trim(), limit)

export const escapeHtml = (text: string): string => text.replace(/[&<>"']/g, (mark) => `&#${mark.charCodeAt(0)};`)

/**
 * Slack's mentions and labelled links need `<`. Its look-alikes also read a bare `@channel` and `[label](url)`, which a
 * space of no width breaks.
 */
export const escapeSlack = (text: string): string =>
  text
    .replaceAll("&", "&amp;")
    .replaceAll("<", "&lt;")
    .replaceAll(">", "&gt;")
    .replace(/@|\](?=[(:[])/g, "$&\u200b")
