/** Retry now and wake now. */
import { AlarmClock, RotateCw } from "lucide-react"
import { useState } from "react"
import type { NodeDetail, Run, RunWait } from "../../../lib/api/client.ts"
import { api } from "../../data/api.ts"
import { useMay } from "../../data/useMay.ts"
import { actionName } from "../../text/words.ts"
import { Button } from "../../ui/Button.tsx"
import { PreviewDialog } from "../preview/PreviewDialog.tsx"
import { useRunFocus } from "../useRunFocus.ts"

const commands = {
  retry_now: {
    label: "Retry now",
    icon: RotateCw,
    title: ({ subject = "" }: RunWait) => `Try “${actionName(subject)}” again now?`,
    confirm: "Retry the step",
    done: "The step is being tried again",
    send: api.retryNow
  },
  wake_now: {
    label: "Wake now",
    icon: AlarmClock,
    title: () => "End this timer now?",
    confirm: "End the timer",
    done: "Timer ended",
    send: api.wakeNow
  }
}

/** The dialog keeps the wait that it was opened for, whichever the button has moved on to. */
export function EndWait({ run, wait }: { run: Run; wait: RunWait | undefined }) {
  const [chosen, choose] = useState<RunWait>()
  const { operate } = useMay()
  const mayEnd = operate && run.status !== "quarantined" && run.cancelRequestedAt === undefined
  const offered = mayEnd && wait?.endsEarlyBy && commands[wait.endsEarlyBy]
  const command = chosen?.endsEarlyBy && commands[chosen.endsEarlyBy]
  return (
    <>
      {offered && (
        <Button icon={offered.icon} onClick={() => choose(wait)}>
          {offered.label}
        </Button>
      )}
      {command && (
        <PreviewDialog
          run={run}
          title={command.title(chosen)}
          confirm={command.confirm}
          done={command.done}
          about={chosen.id}
          load={(signal) => api.previewWait(run.id, chosen.id, signal)}
          send={(reason, state) => command.send(run.id, chosen.id, reason, state)}
          onClose={() => choose(undefined)}
        />
      )}
    </>
  )
}

/** For the timer that is due first. The others are in the panels of their steps. */
export function WakeNow({ run }: { run: Run }) {
  const timers = run.waits.filter(({ endsEarlyBy }) => endsEarlyBy === "wake_now")
  return <EndWait run={run} wait={timers.toSorted((a, b) => a.wakeAt! - b.wakeAt!)[0]} />
}

export function EndStepWait({ run, node }: { run: Run; node: NodeDetail }) {
  const isLatest = useRunFocus(run).round === run.rounds - 1
  return <EndWait run={run} wait={run.waits.find((wait) => isLatest && wait.node === node.id && wait.endsEarlyBy)} />
}
