import { useSyncExternalStore } from "react"

const subscribe = (notify: () => void) => {
  const timer = setInterval(notify, 1000)
  return () => clearInterval(timer)
}

const thisSecond = () => Math.ceil(Date.now() / 1000) * 1000

/** The time, renewed every second. */
export const useNow = (): number => useSyncExternalStore(subscribe, thisSecond, thisSecond)
