/** What lets a quarantined run go on, and where a person does that. */
import type { QuarantineCause } from "../../store/entries.ts"
import type { Session } from "./perform.ts"

const resume = `"signalbox runs resume"`

const remedies: Record<QuarantineCause, { readonly words: string; readonly page?: string }> = {
  operator: { words: `When the reason for the hold is settled, use ${resume}` },
  ancestor: { words: `It goes on with the run that holds it. Use ${resume} on that run` },
  outcome_unknown: {
    words: `Find out whether the step took effect, and press "Say what happened" on the run's page in the console`,
    page: ""
  },
  plan_changed: {
    words:
      "It goes on by itself once code that fits is loaded. If the change is meant, adopt the new plan in the console",
    page: "/adopt"
  },
  may_repeat: {
    words: `Say whether the step runs again, with "signalbox runs decide-repeat" or in the console`,
    page: ""
  },
  undo_failed: {
    words: `Try the undo again with ${resume}, or deal with it by hand and use "signalbox runs skip-undo"`
  },
  evidence_corrupt: { words: `Restore what is damaged from a backup, and then use ${resume}` },
  restored: { words: `Cancel it if it had gone further after the backup, and otherwise use ${resume}` },
  crash_loop: { words: `Mend what makes the server fail, and then use ${resume}` }
}

/** One line, or none if there is no cause. */
export const needsOf = ({ consoleOrigin }: Session, id: string, cause: string | undefined): Array<string> => {
  if (cause === undefined || !Object.hasOwn(remedies, cause)) return []
  const { words, page } = remedies[cause as QuarantineCause]
  const origin = consoleOrigin()
  const hasLink = page !== undefined && origin !== undefined
  return [hasLink ? `${words}: ${origin}/runs/${encodeURIComponent(id)}${page}` : `${words}.`]
}
