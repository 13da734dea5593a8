const digits = { hour: "2-digit", minute: "2-digit", second: "2-digit" } as const

/** The time of day to the millisecond. Something near it must name the day and the zone. */
export const clock = (at: number) =>
  new Date(at).toLocaleTimeString(undefined, { ...digits, fractionalSecondDigits: 3, hourCycle: "h23" })

export const dayAndZone = (at: number) =>
  new Date(at).toLocaleDateString(undefined, { year: "numeric", month: "short", day: "numeric", timeZoneName: "short" })
