import { usePlaces } from "../shell/places.ts"
import { Dialog } from "../ui/Dialog.tsx"
import { Kbd } from "../ui/Kbd.tsx"
import { useModifier } from "./modifier.ts"

type Shortcut = readonly [does: string, ...keys: Array<string>]

function Group({ title, shortcuts }: { title: string; shortcuts: ReadonlyArray<Shortcut> }) {
  return (
    <div>
      <h3 className="mb-1 text-xs font-medium text-muted">{title}</h3>
      <dl>
        {shortcuts.map(([does, ...keys]) => (
          <div key={does} className="flex items-center justify-between gap-4 py-1">
            <dt>{does}</dt>
            <dd className="flex gap-1">
              {keys.map((key, index) => (
                <Kbd key={index}>{key}</Kbd>
              ))}
            </dd>
          </div>
        ))}
      </dl>
    </div>
  )
}

const inLists: ReadonlyArray<Shortcut> = [
  ["Next row", "j"],
  ["Previous row", "k"],
  ["Open the row", "Enter"],
  ["Select the run", "x"]
]

export function KeySheet({ onClose }: { onClose: () => void }) {
  const anywhere: ReadonlyArray<Shortcut> = [
    ["Open the command palette", useModifier(), "K"],
    ["Search this page", "/"],
    ["Show these keys", "?"]
  ]
  return (
    <Dialog title="Keyboard shortcuts" description="Plain keys do nothing while you type in a field." onClose={onClose}>
      <div className="space-y-4">
        <Group title="Anywhere" shortcuts={anywhere} />
        <Group title="Go to" shortcuts={usePlaces().map(({ label, key }) => [label, "g", key])} />
        <Group title="In a list" shortcuts={inLists} />
      </div>
    </Dialog>
  )
}
