import { useEffect, useState } from "react"

const pauseMs = 200

/** The value as it was when typing last paused. */
export const useSettled = <Value extends string | undefined>(value: Value): Value => {
  const [settled, setSettled] = useState(value)
  useEffect(() => {
    const timer = setTimeout(() => setSettled(value), pauseMs)
    return () => clearTimeout(timer)
  }, [value])
  return settled
}
