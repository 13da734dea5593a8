import { Button } from "../ui/Button.tsx"
import { CopyButton } from "../ui/CopyButton.tsx"
import { Dialog } from "../ui/Dialog.tsx"

interface Props {
  title: string
  description: string
  /** What the secret is, such as "link". */
  noun: string
  secret: string
  onClose: () => void
}

export function ShownOnce({ noun, secret, ...dialog }: Props) {
  return (
    <Dialog {...dialog}>
      <div className="flex items-start gap-1 rounded-md border bg-canvas p-1 pl-3">
        <code className="min-w-0 flex-1 py-2 text-xs break-all select-all">{secret}</code>
        <CopyButton label={`Copy the ${noun}`} text={() => secret} />
      </div>
      <p className="mt-2 text-xs text-muted">Copy the {noun} now. It will not be shown again.</p>
      <div className="mt-4 flex justify-end">
        <Button variant="primary" onClick={dialog.onClose}>
          Done
        </Button>
      </div>
    </Dialog>
  )
}
