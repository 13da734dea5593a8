/** An HTTP address to which paths can be added, with no slash at its end. Undefined if the text is none. */
export const asBaseUrl = (text: string): string | undefined =>
  /^https?:\/\/[^@?#]+$/i.test(text) && URL.canParse(text) ? new URL(text).href.replace(/\/+$/, "") : undefined
