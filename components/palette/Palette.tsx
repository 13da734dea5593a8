import { Command } from "cmdk"
import { LoaderCircle, Search } from "lucide-react"
import { Dialog } from "radix-ui"
import { useState } from "react"
import { type Entry, useEntries } from "./useEntries.ts"

/** cmdk trims values, so two ids that differ only in spaces need encoding to stay apart. */
const valueOf = (group: string, { id }: Entry) => encodeURIComponent(`${group} ${id}`)

export function Palette({ onClose, onShowKeys }: { onClose: () => void; onShowKeys: () => void }) {
  const [opener] = useState(() => document.activeElement)
  const [text, setText] = useState("")
  const { groups, isSearching, error } = useEntries(text, onShowKeys)
  const values = groups.flatMap(([group, entries]) => entries.map((entry) => valueOf(group, entry)))
  // The first entry is the chosen one until the person moves, also when found runs arrive above it.
  const [moved, setMoved] = useState<string>()
  const chosen = values.find((value) => value === moved) ?? values[0] ?? ""
  return (
    <Dialog.Root open onOpenChange={onClose}>
      <Dialog.Portal>
        <Dialog.Overlay className="fixed inset-0 z-40 bg-scrim p-3 md:pt-[14dvh]">
          <Dialog.Content
            aria-describedby={undefined}
            className="mx-auto max-w-xl overflow-hidden rounded-xl border bg-surface shadow-xl outline-none"
            onCloseAutoFocus={() => opener instanceof HTMLElement && opener.focus()}
          >
            <Dialog.Title className="sr-only">Command palette</Dialog.Title>
            <Command
              label="Search pages, flows and runs"
              loop
              shouldFilter={false}
              vimBindings={false}
              value={chosen}
              onValueChange={(value) => setMoved(value === values[0] ? undefined : value)}
            >
              <div className="flex items-center gap-2.5 border-b px-4 text-muted">
                {isSearching ? (
                  <LoaderCircle className="size-4 motion-safe:animate-spin" />
                ) : (
                  <Search className="size-4" />
                )}
                <Command.Input
                  value={text}
                  onValueChange={setText}
                  maxLength={1024}
                  placeholder="Search pages, flows and runs"
                  className="h-12 min-w-0 flex-1 text-lg text-ink outline-none placeholder:text-muted md:text-base"
                />
              </div>
              <Command.List className="max-h-[min(26rem,60dvh)] scroll-py-2 overflow-y-auto p-1.5">
                <Command.Empty className="p-6 text-center text-muted">Nothing matches.</Command.Empty>
                {groups.map(([group, entries]) => (
                  <Command.Group
                    key={group}
                    heading={<span className="block px-2.5 pt-2 pb-1 text-xs font-medium text-muted">{group}</span>}
                  >
                    {entries.map((entry) => (
                      <Command.Item
                        key={entry.id}
                        value={valueOf(group, entry)}
                        onSelect={() => {
                          onClose()
                          entry.run()
                        }}
                        className="flex h-10 cursor-pointer items-center gap-2.5 rounded-md px-2.5 aria-selected:bg-sunken md:h-9"
                      >
                        <entry.icon className="size-4 shrink-0 text-muted" />
                        <span className="flex-1 truncate">{entry.label}</span>
                        <span className="max-w-1/2 truncate text-xs text-muted">{entry.hint}</span>
                      </Command.Item>
                    ))}
                  </Command.Group>
                ))}
              </Command.List>
              {error && (
                <p role="alert" className="border-t px-4 py-2 text-xs text-bad">
                  Could not search the runs. {error.message}
                </p>
              )}
            </Command>
          </Dialog.Content>
        </Dialog.Overlay>
      </Dialog.Portal>
    </Dialog.Root>
  )
}
