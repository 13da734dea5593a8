/** What a colour means. Colour never stands alone: an icon and a word go with it. */
export type Tone = "neutral" | "active" | "waiting" | "good" | "bad" | "held"

export const toneText: Record<Tone, string> = {
  neutral: "text-muted",
  active: "text-active",
  waiting: "text-waiting",
  good: "text-good",
  bad: "text-bad",
  held: "text-held"
}

export const toneFill: Record<Tone, string> = {
  neutral: "bg-sunken",
  active: "bg-active-soft",
  waiting: "bg-waiting-soft",
  good: "bg-good-soft",
  bad: "bg-bad-soft",
  held: "bg-held-soft"
}

export const toneBorder: Record<Tone, string> = {
  neutral: "border-line",
  active: "border-active/35",
  waiting: "border-waiting/35",
  good: "border-good/35",
  bad: "border-bad/35",
  held: "border-held/35"
}
