import { Ban, Ellipsis, Play, Radio, RefreshCw, RotateCcw, ShieldAlert } from "lucide-react"
import { useRouter } from "next/navigation"
import { useState } from "react"
import type { Run } from "../../../lib/api/client.ts"
import { useMay } from "../../data/useMay.ts"
import { hasEnded } from "../../runs/status.ts"
import { Button, ButtonLink } from "../../ui/Button.tsx"
import { Menu, MenuItem } from "../../ui/Menu.tsx"
import { urls } from "../../urls.ts"
import { CancelDialog } from "./CancelDialog.tsx"
import { PollDialog } from "./PollDialog.tsx"
import { QuarantineDialog } from "./QuarantineDialog.tsx"
import { forRun } from "./recoveries.tsx"
import { ResumeDialog } from "./ResumeDialog.tsx"
import { SignalDialog } from "./SignalDialog.tsx"

const commands = [
  { name: "resume", label: "Resume", icon: Play, Dialog: ResumeDialog },
  { name: "signal", label: "Send signal", icon: Radio, Dialog: SignalDialog },
  { name: "quarantine", label: "Quarantine", icon: ShieldAlert, Dialog: QuarantineDialog },
  { name: "interrupt", label: "Cancel", icon: Ban, Dialog: CancelDialog }
] as const

type Command = (typeof commands)[number]

/** Whether a command would move the run on, as against merely being allowed. */
const movesOn = (run: Run, { name }: Command) =>
  name === "resume"
    ? run.status === "quarantined" || run.waits.some((wait) => wait.needsResume)
    : name === "signal" && run.waits.some((wait) => wait.signal !== undefined)

/** Buttons for what applies. The menu has the rest, and says why a command cannot be given. */
export function RunCommands({ run }: { run: Run }) {
  const [open, setOpen] = useState<Command>()
  const [polling, setPolling] = useState(false)
  const router = useRouter()
  const may = useMay()
  const again = urls.start(run.flow, run.id)
  const offersAgain = may.operate && hasEnded(run)
  const buttons = commands.filter(
    (command) =>
      run.commands[command.name].available &&
      ((command.name === "quarantine" && run.status !== "quarantined") ||
        command.name === "interrupt" ||
        movesOn(run, command))
  )
  const rest = commands.filter((command) => !buttons.includes(command))
  return (
    <div className="flex flex-wrap gap-1.5 max-sm:*:px-2 sm:gap-2">
      {Object.entries(forRun).map(([name, Recovery]) => (
        <Recovery key={name} run={run} />
      ))}
      {buttons.map((command) => (
        <Button
          key={command.name}
          variant={movesOn(run, command) ? "primary" : "secondary"}
          icon={command.icon}
          className="max-sm:[&>svg]:hidden"
          onClick={() => setOpen(command)}
        >
          {command.label}
        </Button>
      ))}
      {offersAgain && (
        <ButtonLink href={again} icon={RotateCcw}>
          Run again
        </ButtonLink>
      )}
      <Button icon={RefreshCw} onClick={() => setPolling(true)}>
        <span className="max-sm:sr-only">Poll</span>
      </Button>
      {may.operate && (
        <Menu trigger={<Button icon={Ellipsis} aria-label="More actions" />}>
          {rest.map((command) => {
            const { available, reason = "Not available now." } = run.commands[command.name]
            return (
              <MenuItem
                key={command.name}
                icon={command.icon}
                label={command.label}
                unavailable={available ? undefined : reason}
                onSelect={() => setOpen(command)}
              />
            )
          })}
          {!offersAgain && <MenuItem icon={RotateCcw} label="Run again" onSelect={() => router.push(again)} />}
        </Menu>
      )}
      {polling && <PollDialog run={run} onClose={() => setPolling(false)} />}
      {open && <open.Dialog run={run} onClose={() => setOpen(undefined)} />}
    </div>
  )
}
