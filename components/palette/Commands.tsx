import { Search } from "lucide-react"
import { useState } from "react"
import { Kbd } from "../ui/Kbd.tsx"
import { KeySheet } from "./KeySheet.tsx"
import { useModifier } from "./modifier.ts"
import { Palette } from "./Palette.tsx"
import { type Overlay, useShortcuts } from "./useShortcuts.ts"

/** The palette's button, and all that the keyboard opens. */
export function Commands() {
  const [overlay, setOverlay] = useState<Overlay>()
  const close = () => setOverlay(undefined)
  useShortcuts(setOverlay)
  return (
    <>
      <button
        type="button"
        aria-keyshortcuts="Control+K Meta+K"
        onClick={() => setOverlay("palette")}
        className="flex items-center gap-2 rounded-md px-2.5 text-muted hover:text-ink md:h-8 md:border md:bg-canvas md:pr-1.5"
      >
        <Search className="size-4" />
        <span className="flex-1 text-left max-md:sr-only">Jump to…</span>
        <span aria-hidden="true" className="max-md:hidden">
          <Kbd>{`${useModifier()} K`}</Kbd>
        </span>
      </button>
      {overlay === "palette" && <Palette onClose={close} onShowKeys={() => setOverlay("keys")} />}
      {overlay === "keys" && <KeySheet onClose={close} />}
    </>
  )
}
