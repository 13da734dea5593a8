import { useQuery } from "@tanstack/react-query"
import { Repeat, TriangleAlert } from "lucide-react"
import Link from "next/link"
import { type FlowSummary, maskedValue } from "../../lib/api/client.ts"
import { Loaded } from "../data/Loaded.tsx"
import { queries } from "../data/queries.ts"
import { Notice } from "../ui/Notice.tsx"
import { urls } from "../urls.ts"
import { StartForm } from "./StartForm.tsx"

function NotCopied({ flow, why }: { flow: FlowSummary; why: string }) {
  return (
    <>
      <Notice tone="waiting" icon={TriangleAlert} title="The earlier payload could not be copied">
        <p>{why}</p>
      </Notice>
      <StartForm flow={flow} />
    </>
  )
}

/** The start form, filled from the run `from`. */
export function RunAgain({ flow, from }: { flow: FlowSummary; from: string }) {
  const query = useQuery(queries.runToCopy(from))
  return (
    <Loaded query={query} what="the earlier run" notFound={<NotCopied flow={flow} why="No run has that id." />}>
      {(run) => {
        const why = run.flow === flow.name ? run.payloadOmitted : `That run is one of the flow ${run.flow}.`
        if (why !== undefined) return <NotCopied flow={flow} why={why} />
        const hasSecrets = JSON.stringify(run.payload).includes(JSON.stringify(maskedValue))
        return (
          <>
            <Notice tone="active" icon={Repeat} title="Filled in from an earlier run">
              <p>
                A new run starts from the beginning, whatever{" "}
                <Link href={urls.run(run.id)} className="link font-mono text-xs">
                  {run.id}
                </Link>{" "}
                already did.{hasSecrets && " Its secrets stay masked here, and the server copies them."}
              </p>
            </Notice>
            <StartForm flow={flow} earlier={run} />
          </>
        )
      }}
    </Loaded>
  )
}
