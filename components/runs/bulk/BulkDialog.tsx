import { useMutation, useQuery } from "@tanstack/react-query"
import { useState } from "react"
import { api } from "../../data/api.ts"
import { queries } from "../../data/queries.ts"
import { RequestError } from "../../data/RequestError.tsx"
import { cappedCount, figure } from "../../text/words.ts"
import { Field } from "../../ui/Field.tsx"
import { FormDialog } from "../../ui/FormDialog.tsx"
import { Textarea } from "../../ui/Input.tsx"
import { conditionsOf } from "../filters/labels.ts"
import { useRunFilter } from "../filters/useRunFilter.ts"
import { type BulkAction, bulkActions, useShownBulk } from "./actions.ts"
import { ResumeTotal, useResumeTotal } from "./ResumeTotal.tsx"
import type { Selection } from "./useSelection.ts"

const mostNamed = 5

function Named({ ids }: { ids: ReadonlyArray<string> }) {
  return (
    <ul className="font-mono text-xs/5">
      {ids.slice(0, mostNamed).map((id) => (
        <li key={id} className="truncate">
          {id}
        </li>
      ))}
      {ids.length > mostNamed && <li className="font-sans text-muted">and {figure(ids.length - mostNamed)} more</li>}
    </ul>
  )
}

function Matching({ except }: Pick<Selection, "except">) {
  const conditions = conditionsOf(useRunFilter().asked).map(({ label }) => label)
  return (
    <>
      <p className="font-medium wrap-anywhere">{conditions.join(" · ") || "Every run on this server"}</p>
      <p className="text-xs text-muted">
        Runs that start after this count are left alone{except ? ", and so are these:" : "."}
      </p>
      {except && <Named ids={except} />}
    </>
  )
}

interface Props {
  action: BulkAction
  selection: Selection
  onClose: () => void
}

export function BulkDialog({ action, selection, onClose }: Props) {
  const { verb, effect } = bulkActions[action]
  const [, show] = useShownBulk()
  const [filter] = useState({ ...useRunFilter().filter, ...(selection.except && { except: selection.except }) })
  const [reason, setReason] = useState("")
  const ids = selection.chosen === "matching" ? undefined : [...selection.chosen]
  const counted = useQuery({ ...queries.countToConfirm(filter), enabled: !ids })
  const size = ids ? { count: ids.length, capped: false } : counted.data
  const previewed = ids ? { ids } : counted.data && { filter, asOf: counted.data.asOf }
  const preview = useResumeTotal(action === "resume" ? previewed : undefined)
  const start = useMutation({
    mutationFn: () => {
      const runs = ids ? { ids } : { filter, asOf: counted.data!.asOf, atMost: size!.capped ? undefined : size!.count }
      return api.startBulk({ action, reason: reason.trim() || undefined, ...runs, states: preview.query.data?.states })
    },
    onSuccess: ({ id }) => {
      void show(id, { scroll: true })
      selection.clear()
    },
    // More runs may match than were counted.
    onError: () => !ids && counted.refetch()
  })
  const command = `${verb} ${size ? cappedCount(size, "run") : "the runs"}`
  return (
    <FormDialog
      title={`${command}?`}
      description={effect}
      confirm={command}
      danger={action === "cancel"}
      busy={start.isPending || counted.isLoading || preview.query.isLoading}
      disabled={!size?.count || preview.query.isError}
      onSubmit={() => start.mutate()}
      onClose={onClose}
    >
      <div className="space-y-1 rounded-md bg-sunken px-3 py-2">
        {ids ? <Named ids={ids} /> : <Matching except={selection.except} />}
      </div>
      {action === "resume" && <ResumeTotal {...preview} />}
      <Field label="Reason" optional={action !== "quarantine"} hint="Recorded on each run, with your name.">
        {(control) => (
          <Textarea
            {...control}
            required={action === "quarantine"}
            value={reason}
            onChange={(event) => setReason(event.target.value)}
          />
        )}
      </Field>
      <RequestError title="The runs could not be counted" error={counted.error} />
      <RequestError title="That was refused" error={start.error} />
    </FormDialog>
  )
}
