/** Users' text, made safe to print. */

const escaped = (character: string) =>
  character.replaceAll(/[^]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`)

/** Persian, Indic scripts and emoji are spelled with joiners. Anywhere else, one only hides a difference. */
const hidden = /(?!(?<=[^\p{ASCII}\p{C}])[\u200c\u200d])[\p{Cc}\p{Cf}\p{Cs}\p{Zl}\p{Zp}]/gu

/** Spells out whatever a terminal would obey rather than show, as JSON spells it. */
export const asText = (line: string): string => line.replaceAll(hidden, escaped)

export const asLines = (lines: ReadonlyArray<string>): string => `${lines.map(asText).join("\n")}\n`

export const asJson = (value: unknown): string => asLines(JSON.stringify(value, null, 2).split("\n"))
