import { ShieldAlert } from "lucide-react"
import type { RunQuarantine } from "../../../lib/api/client.ts"
import { actionName, withStepNames } from "../../text/words.ts"
import { ButtonLink } from "../../ui/Button.tsx"
import { Notice } from "../../ui/Notice.tsx"
import { Moment } from "../../ui/Time.tsx"
import { urls } from "../../urls.ts"

const causes: Record<string, { title: string; wayOut: string }> = {
  operator: {
    title: "This run is on hold",
    wayOut:
      "No step or queue item starts, here or in the runs that it has started, until it is resumed. Answers and signals that arrive meanwhile are kept."
  },
  ancestor: {
    title: "Held with a run that led to this one",
    wayOut: "It goes on when that run is resumed. Answers and signals that arrive meanwhile are kept."
  },
  outcome_unknown: {
    title: "Held because a step that cannot be undone did not finish",
    wayOut: "Running it again might do it twice, so a person has to say what happened."
  },
  plan_changed: {
    title: "The flow’s code no longer fits this run",
    wayOut:
      "Nothing was repeated or lost. Once code that fits is loaded, the run goes on by itself, unless something else holds it too. If the change is meant, review the new plan and adopt it."
  },
  evidence_corrupt: {
    title: "A recorded result is damaged",
    wayOut: "The step will not run again by itself. Check what is damaged before you resume."
  },
  restored: {
    title: "Held because the database was restored",
    wayOut: "Find out whether the run had gone further. Cancel it if it had, and resume it if not."
  },
  crash_loop: {
    title: "The server fails while it drives this run",
    wayOut: "The run is held to protect the others. Find the cause in the server’s log, then resume."
  }
}

export function QuarantineNotice({
  cause: { cause, message, actor, at, steps, through }
}: {
  cause: RunQuarantine["causes"][number]
}) {
  const known = causes[cause]
  return (
    <Notice
      tone="held"
      icon={ShieldAlert}
      title={known?.title ?? `Quarantined: ${cause}`}
      action={
        through !== undefined && (
          <ButtonLink href={urls.run(through)} prefetch={false}>
            Open that run
          </ButtonLink>
        )
      }
    >
      {through !== undefined && (
        <p className="wrap-anywhere">
          The run <span className="font-mono text-xs">{through}</span> is on hold:
        </p>
      )}
      <p className="whitespace-pre-wrap">{cause === "operator" || cause === "ancestor" ? `“${message}”` : message}</p>
      {steps.length > 0 && cause !== "outcome_unknown" && (
        <p>Steps: {steps.map(({ action, node }) => withStepNames(node, actionName(action))).join(", ")}</p>
      )}
      <p className="text-muted">
        {known?.wayOut} Held {actor && `by ${actor} `}since <Moment at={at} />.
      </p>
    </Notice>
  )
}
