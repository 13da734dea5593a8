import { useMutation, useQuery, useQueryClient } from "@tanstack/react-query"
import { BookmarkPlus, Trash2 } from "lucide-react"
import Link from "next/link"
import { useState } from "react"
import { toast } from "sonner"
import type { SavedView } from "../../lib/api/client.ts"
import { api } from "../data/api.ts"
import { queries } from "../data/queries.ts"
import { RequestError } from "../data/RequestError.tsx"
import { Button } from "../ui/Button.tsx"
import { Field } from "../ui/Field.tsx"
import { FormDialog } from "../ui/FormDialog.tsx"
import { Input } from "../ui/Input.tsx"
import { urls } from "../urls.ts"
import { normalView, useRunFilter } from "./filters/useRunFilter.ts"

const useViews = () => useQuery(queries.views()).data?.items ?? []

function SaveDialog({ query, onClose }: { query: string; onClose: () => void }) {
  const client = useQueryClient()
  const [name, setName] = useState("")
  const isTaken = useViews().some((view) => view.name === name.trim())
  const save = useMutation({
    mutationFn: () => api.saveView(name, query),
    onSuccess: () => client.invalidateQueries(queries.views()).then(onClose)
  })
  return (
    <FormDialog
      title="Save this view"
      description="It keeps the search, the filters and the order. Only you see it."
      confirm={isTaken ? "Replace" : "Save"}
      busy={save.isPending}
      onSubmit={() => save.mutate()}
      onClose={onClose}
    >
      <Field label="Name" hint={isTaken && "You already have a view of this name."}>
        {(control) => (
          <Input {...control} required maxLength={100} value={name} onChange={(event) => setName(event.target.value)} />
        )}
      </Field>
      <RequestError title="The view was not saved" error={save.error} />
    </FormDialog>
  )
}

function DeleteView({ view: { id, name, query } }: { view: SavedView }) {
  const client = useQueryClient()
  const renew = () => client.invalidateQueries(queries.views())
  const complain = (error: Error) => toast.error(error.message)
  const undo = { label: "Undo", onClick: () => void api.saveView(name, query).then(renew, complain) }
  const remove = useMutation({
    mutationFn: () => api.deleteView(id),
    onSuccess: () => toast(`Deleted “${name}”`, { action: undo }),
    onError: complain,
    onSettled: renew
  })
  return (
    <Button variant="ghost" size="sm" icon={Trash2} busy={remove.isPending} onClick={() => remove.mutate()}>
      Delete view
    </Button>
  )
}

/** Saves the list as it is now or, if that is a saved view, deletes it. */
export function ViewAction() {
  const { view } = useRunFilter()
  const [isSaving, setSaving] = useState(false)
  const saved = useViews().find(({ query }) => normalView(query) === view)
  return (
    <>
      {saved && <DeleteView view={saved} />}
      {!saved && view !== "" && (
        <Button variant="ghost" size="sm" icon={BookmarkPlus} onClick={() => setSaving(true)}>
          Save view
        </Button>
      )}
      {isSaving && <SaveDialog query={view} onClose={() => setSaving(false)} />}
    </>
  )
}

export function SavedViews() {
  const { view } = useRunFilter()
  const saved = useViews()
  if (saved.length === 0) return null
  return (
    <nav aria-label="Saved views" className="flex gap-4 overflow-x-auto border-b">
      {[{ id: "all", name: "All runs", query: "" }, ...saved].map(({ id, name, query }) => (
        <Link
          key={id}
          href={urls.savedView(query)}
          prefetch={false}
          aria-current={normalView(query) === view || undefined}
          className="max-w-56 shrink-0 truncate border-b-2 border-transparent py-1.5 font-medium text-muted -outline-offset-2 hover:text-ink aria-[current]:border-ink aria-[current]:text-ink"
        >
          {name}
        </Link>
      ))}
    </nav>
  )
}
