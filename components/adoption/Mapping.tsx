import { ListOrdered } from "lucide-react"
import { useMemo, useState } from "react"
import type { AdoptionChoices, AdoptionPreview, MappedStep } from "../../lib/api/client.ts"
import { figure } from "../text/words.ts"
import { Button } from "../ui/Button.tsx"
import { Section } from "../ui/Card.tsx"
import { StepRow } from "./StepRow.tsx"
import { isPlain, placeNames, stepTitle } from "./words.ts"

const firstShown = 12
const shownPerClick = 200

interface Props {
  preview: AdoptionPreview
  choices: AdoptionChoices
  onChange: (choices: AdoptionChoices) => void
}

/** What the run has begun, and where each part goes. What needs a look comes first. */
export function Mapping({ preview: { steps, recorded, current, obstacle }, choices, onChange }: Props) {
  const [shown, setShown] = useState(firstShown)
  const before = useMemo(() => placeNames(recorded.nodes), [recorded])
  const after = useMemo(() => placeNames(current.nodes), [current])
  const rows = [...steps.filter((step) => !isPlain(step)), ...steps.filter(isPlain)]
  const suggested = steps.filter(({ fate }) => fate === "undecided").map(({ id, to = null }) => [id, to] as const)
  const titleOf = (step: MappedStep) =>
    step.from && step.name === undefined && steps.some((other) => other !== step && other.action === step.action)
      ? before.nameOf(step.from)
      : stepTitle(step)
  // A node takes one step, so the step that had it is open again.
  const choose = ({ id }: MappedStep, nodeId: string | null) =>
    onChange(
      Object.fromEntries([...Object.entries(choices).filter(([, to]) => to === null || to !== nodeId), [id, nodeId]])
    )

  const aside = suggested.length > 1 && (
    <Button size="sm" icon={ListOrdered} onClick={() => onChange({ ...choices, ...Object.fromEntries(suggested) })}>
      Keep their order
    </Button>
  )
  return (
    <Section title="What the run has begun" aside={aside}>
      {rows.length === 0 && <p className="text-muted">It has begun no step.</p>}
      <ul className="divide-y empty:hidden">
        {rows.slice(0, shown).map((step) => (
          <StepRow
            key={step.id}
            step={step}
            title={titleOf(step)}
            mayLeave={obstacle?.code === "still_unfit" || (obstacle !== undefined && step.state === "open")}
            nameOf={after.nameOf}
            onChoose={choose}
          />
        ))}
      </ul>
      {rows.length > shown && (
        <Button size="sm" onClick={() => setShown(shown + shownPerClick)}>
          Show more of the other {figure(rows.length - shown)}
        </Button>
      )}
    </Section>
  )
}
