import { Download } from "lucide-react"
import { useMemo, useState } from "react"
import { Button } from "./Button.tsx"
import { CopyButton } from "./CopyButton.tsx"
import { JsonLine } from "./json/JsonLine.tsx"
import { linesOf } from "./json/lines.ts"
import { Scrollable } from "./Scrollable.tsx"

/** A value as exact JSON, so that `false`, `0` and `""` each look like themselves. What is large starts folded. */
export function JsonView({ value }: { value: unknown }) {
  const [chosen, setChosen] = useState<ReadonlyMap<string, boolean>>(new Map())
  const lines = useMemo(() => linesOf(value, chosen), [value, chosen])
  const toggle = (path: string, open: boolean) => setChosen(new Map(chosen).set(path, open))
  return (
    <Scrollable className="max-h-80">
      <pre className="font-mono text-xs/5 wrap-anywhere whitespace-pre-wrap">
        {lines.map((line) => (
          <JsonLine key={line.path} line={line} onToggle={toggle} />
        ))}
      </pre>
    </Scrollable>
  )
}

const download = (name: string, value: unknown) => {
  const href = URL.createObjectURL(new Blob([JSON.stringify(value)], { type: "application/json" }))
  Object.assign(document.createElement("a"), { href, download: `${name}.json` }).click()
  URL.revokeObjectURL(href)
}

/** Copies or downloads the whole of a value, however little of it is unfolded. */
export function JsonActions({ name, file = name, value }: { name: string; file?: string; value: unknown }) {
  const label = `Download the ${name}`
  return (
    <div className="flex">
      <CopyButton label={`Copy the ${name}`} text={() => JSON.stringify(value, null, 2)} />
      <Button
        variant="ghost"
        size="icon"
        icon={Download}
        aria-label={label}
        title={label}
        onClick={() => download(file, value)}
      />
    </div>
  )
}
