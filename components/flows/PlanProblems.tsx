import { CircleAlert, TriangleAlert } from "lucide-react"
import type { PlanProblem } from "../../lib/api/client.ts"
import { Disclosure } from "../ui/Disclosure.tsx"
import { Notice } from "../ui/Notice.tsx"

const titles: Record<PlanProblem["source"], string> = {
  payload: "The payload does not fit this flow",
  build: "This plan cannot be built",
  implementation: "A step has no code that fits it"
}

const titleOf = ({ source, severity }: PlanProblem) => (severity === "error" ? titles[source] : "Worth knowing first")

export function PlanProblems({ problems }: { problems: ReadonlyArray<PlanProblem> }) {
  return (
    <div aria-live="polite" className="space-y-2 border-b p-3 empty:border-0 empty:p-0">
      {[...new Set(problems.map(titleOf))].map((title) => {
        const alike = problems.filter((problem) => titleOf(problem) === title)
        const isError = alike[0]!.severity === "error"
        return (
          <Notice
            key={title}
            tone={isError ? "bad" : "waiting"}
            icon={isError ? CircleAlert : TriangleAlert}
            title={title}
          >
            {alike.map(({ message, path = [] }, index) => (
              <p key={index} className="whitespace-pre-wrap">
                {path.length > 0 && <code className="text-xs">{path.join(".")}: </code>}
                {message}
              </p>
            ))}
            <Disclosure label="Code">
              {[...new Set(alike.map(({ code, node }) => (node ? `${code} at ${node}` : code)))].map((code) => (
                <code key={code} className="block text-xs">
                  {code}
                </code>
              ))}
            </Disclosure>
          </Notice>
        )
      })}
    </div>
  )
}
