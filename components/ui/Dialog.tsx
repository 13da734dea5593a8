import { clsx } from "clsx"
import { X } from "lucide-react"
import { Dialog as Primitive } from "radix-ui"
import { type ReactNode, useState } from "react"
import { Button } from "./Button.tsx"

interface Props {
  title: string
  description: string
  /** Makes room for a graph or a table. */
  wide?: boolean
  onClose: () => void
  children: ReactNode
}

/** A modal that is open for as long as it is rendered. */
export function Dialog({ title, description, wide, onClose, children }: Props) {
  const [opener] = useState(() => document.activeElement)
  return (
    <Primitive.Root open onOpenChange={onClose}>
      <Primitive.Portal>
        <Primitive.Overlay className="fixed inset-0 z-40 grid place-items-center overflow-y-auto bg-scrim p-4">
          <Primitive.Content
            className={clsx(
              "relative w-full min-w-0 rounded-xl border bg-surface p-5 shadow-xl outline-none",
              wide ? "max-w-3xl" : "max-w-md"
            )}
            onCloseAutoFocus={() => opener instanceof HTMLElement && opener.focus()}
          >
            <Primitive.Title className="pr-8 text-lg font-semibold">{title}</Primitive.Title>
            <Primitive.Description className="mt-1 mb-4 wrap-anywhere text-muted">{description}</Primitive.Description>
            {children}
            <Primitive.Close asChild>
              <Button variant="ghost" size="icon" icon={X} aria-label="Close" className="absolute top-3.5 right-3.5" />
            </Primitive.Close>
          </Primitive.Content>
        </Primitive.Overlay>
      </Primitive.Portal>
    </Primitive.Root>
  )
}
