const units = [
  ["d", 86_400_000],
  ["h", 3_600_000],
  ["min", 60_000],
  ["s", 1000]
] as const

/** A length of time in its two largest units, such as "2 h 5 min". */
export const duration = (ms: number): string => {
  const index = units.findIndex(([, size]) => ms >= size)
  if (index === -1) return `${Math.max(0, Math.round(ms))} ms`
  const [name, size] = units[index]!
  const smaller = units[index + 1]
  const rest = smaller ? Math.floor((ms % size) / smaller[1]) : 0
  return `${Math.floor(ms / size)} ${name}${smaller && rest > 0 ? ` ${rest} ${smaller[0]}` : ""}`
}

/** A length of time rounded to one unit, such as "2 h". */
export const roughly = (ms: number): string => {
  const [name, size] = units.find(([unit, length]) => ms >= length * (unit === "d" ? 2 : 0.992)) ?? units[3]
  return `${Math.max(1, Math.round(ms / size))} ${name}`
}

export const ago = (at: number, now: number): string => (now - at < 10_000 ? "just now" : `${roughly(now - at)} ago`)

export const timeLeft = (deadline: number, now: number): string =>
  deadline > now ? `${roughly(deadline - now)} left` : "due now"

/** A moment in the reader's zone, which it names. */
export const moment = (at: number): string =>
  new Date(at).toLocaleString(undefined, {
    year: "numeric",
    month: "short",
    day: "numeric",
    hour: "numeric",
    minute: "2-digit",
    second: "2-digit",
    timeZoneName: "short"
  })

/** The name of the reader's zone at this moment, such as "GMT+5:45". */
export const zoneAt = (at: number): string =>
  new Intl.DateTimeFormat(undefined, { timeZoneName: "short" })
    .formatToParts(at)
    .find(({ type }) => type === "timeZoneName")!.value
