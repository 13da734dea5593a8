import { useSyncExternalStore } from "react"

const subscribe = (notify: () => void) => {
  const timer = setInterval(notify, 1000)
  return () => clearInterval(timer)
}

const thisSecond = () => Math.ceil(Date.now() / 1000) * 1000

const thisMinute = () => Math.floor(Date.now() / 60_000) * 60_000

/** The start of the current minute. */
export const useMinute = (): number => useSyncExternalStore(subscribe, thisMinute, thisMinute)

/** The time, renewed every second. */
export const useNow = (): number => useSyncExternalStore(subscribe, thisSecond, thisSecond)
