import { CircleAlert } from "lucide-react"
import { ApiError } from "../../lib/api/client.ts"
import { Disclosure } from "../ui/Disclosure.tsx"
import { Notice } from "../ui/Notice.tsx"

/** Says why a command failed. With no reply, nobody can say whether it was carried out, and so this does not. */
export function RequestError({ title, error }: { title: string; error: Error | null }) {
  if (!error) return null
  const replied = error instanceof ApiError && error.status !== 0
  return (
    <Notice role="alert" tone="bad" icon={CircleAlert} title={replied ? title : "No reply from the server"}>
      <p className="whitespace-pre-wrap">{error.message}</p>
      {replied && (
        <Disclosure label="Code">
          <code className="text-xs">
            {error.status} {error.code}
          </code>
        </Disclosure>
      )}
    </Notice>
  )
}
