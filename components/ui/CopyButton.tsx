import { Copy, type LucideIcon } from "lucide-react"
import { toast } from "sonner"
import { Button } from "./Button.tsx"

export function CopyButton({ label, text, icon = Copy }: { label: string; text: () => string; icon?: LucideIcon }) {
  const copy = async () => {
    try {
      await navigator.clipboard.writeText(text())
      toast.success("Copied")
    } catch {
      toast.error("The browser did not allow copying. Select the text instead.")
    }
  }
  return <Button variant="ghost" size="icon" icon={icon} aria-label={label} title={label} onClick={() => void copy()} />
}
