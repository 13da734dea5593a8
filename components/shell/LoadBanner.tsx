import { clsx } from "clsx"
import { FileWarning } from "lucide-react"
import type { LoadProblem } from "../../lib/api/client.ts"
import { toneBorder, toneFill, toneText } from "../ui/tone.ts"

const wording = {
  not_loaded: { tone: "bad", title: "Your flows did not load.", rest: "Nothing runs until you save a fix." },
  not_reloaded: { tone: "bad", title: "Your last save did not load.", rest: "The code from before it still runs." },
  uncaught: { tone: "bad", title: "Nothing caught this error.", rest: "In production it would stop the server." }
} as const

export function LoadBanner({ problem }: { problem: LoadProblem }) {
  const { tone, title, rest } = wording[problem.kind]
  return (
    <div role="alert" className={clsx("flex gap-2 border-b px-4 py-2 md:px-6", toneFill[tone], toneBorder[tone])}>
      <FileWarning className={clsx("mt-0.5 size-4 shrink-0", toneText[tone])} />
      <div className="min-w-0 space-y-1">
        <p>
          <strong className="font-semibold">{title}</strong> {rest}
        </p>
        <pre className="font-mono text-xs wrap-anywhere whitespace-pre-wrap">{problem.message}</pre>
      </div>
    </div>
  )
}
