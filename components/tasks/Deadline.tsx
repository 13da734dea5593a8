import { Clock } from "lucide-react"
import { timeLeft } from "../text/time.ts"
import { Badge } from "../ui/Badge.tsx"
import { useNow } from "../ui/useNow.ts"

const soonMs = 3_600_000

export function Deadline({ at }: { at: number }) {
  const now = useNow()
  return <Badge icon={Clock} label={timeLeft(at, now)} tone={at - now < soonMs ? "waiting" : "neutral"} />
}
