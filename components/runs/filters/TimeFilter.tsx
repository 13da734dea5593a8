import { useState } from "react"
import { OverviewWindow } from "../../../lib/api/client.ts"
import { windows } from "../../text/windows.ts"
import { Field } from "../../ui/Field.tsx"
import { FormDialog } from "../../ui/FormDialog.tsx"
import { Input, Select } from "../../ui/Input.tsx"
import { useRunFilter } from "./useRunFilter.ts"

/** A moment as a date-time control holds it: on the reader's wall clock, with no zone. */
const toControl = (at: number | undefined) =>
  at === undefined ? "" : (new Date(at - new Date(at).getTimezoneOffset() * 60_000).toJSON()?.slice(0, 16) ?? "")
const fromControl = (text: string) => (text === "" ? null : new Date(text).getTime())

function RangeDialog({ onClose }: { onClose: () => void }) {
  const { asked, change } = useRunFilter()
  const [range, setRange] = useState({ from: toControl(asked.from), to: toControl(asked.to) })
  const [from, to] = [fromControl(range.from), fromControl(range.to)]
  const isBackward = from !== null && to !== null && to <= from
  const field = (name: "from" | "to", label: string, error?: string) => (
    <Field label={label} optional error={error}>
      {(control) => (
        <Input
          {...control}
          type="datetime-local"
          max="9999-12-31T23:59"
          value={range[name]}
          onChange={(event) => setRange({ ...range, [name]: event.target.value })}
        />
      )}
    </Field>
  )
  return (
    <FormDialog
      title="Choose a range of time"
      description={`Times are in your zone, ${Intl.DateTimeFormat().resolvedOptions().timeZone}.`}
      confirm="Apply"
      disabled={isBackward}
      onClose={onClose}
      onSubmit={() => {
        change({ within: null, from, to })
        onClose()
      }}
    >
      {field("from", "Started since")}
      {field("to", "Started before", isBackward ? "This must be later than the first time." : undefined)}
    </FormDialog>
  )
}

export function TimeFilter() {
  const { asked, change } = useRunFilter()
  const [isChoosing, setChoosing] = useState(false)
  const hasRange = (asked.from ?? asked.to) !== undefined
  const choose = (value: string) => {
    if (value === "choose") return setChoosing(true)
    change({ within: OverviewWindow.literals.find((window) => window === value) ?? null, from: null, to: null })
  }
  return (
    <>
      <Select
        aria-label="Time"
        value={hasRange ? "range" : (asked.within ?? "")}
        onChange={(event) => choose(event.target.value)}
      >
        <option value="">Any time</option>
        {OverviewWindow.literals.map((window) => (
          <option key={window} value={window}>
            Last {windows[window].name}
          </option>
        ))}
        {hasRange && <option value="range">Your range</option>}
        <option value="choose">Choose a range…</option>
      </Select>
      {isChoosing && <RangeDialog onClose={() => setChoosing(false)} />}
    </>
  )
}
