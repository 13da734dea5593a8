/** `signalbox check` as a process: its output and its exit code. */
import * as Cause from "effect/Cause"
import * as Effect from "effect/Effect"
import { checkDeploy, type OnProgress } from "./check.ts"
import { asWords } from "./checkReport.ts"
import { asJson, asLines } from "./terminal.ts"
import { readPlace } from "./settings.ts"

const quietMillis = { terminal: 100, log: 5_000 }

/** One line that is written over in a terminal, and a line now and then in a log. */
const showProgress = (): OnProgress => {
  const { stderr } = process
  let shownAt = -Infinity
  return (done, total) => {
    const isLast = done === total
    if (total === 0 || (!isLast && performance.now() - shownAt < quietMillis[stderr.isTTY ? "terminal" : "log"])) return
    shownAt = performance.now()
    const line = `Checking open runs: ${done.toLocaleString("en")} of ${total.toLocaleString("en")}`
    stderr.write(stderr.isTTY ? `\r${line}${isLast ? "\n" : ""}` : `${line}\n`)
  }
}

/** Exits with 1 if the check fails, and with 2 if it could not be made. */
export const runCheck = async (flowsFile: string, flags: { database?: string | undefined; json: boolean }) => {
  // Whatever the flows file prints must not get into the report.
  const print = process.stdout.write.bind(process.stdout)
  process.stdout.write = process.stderr.write.bind(process.stderr)

  const checked = Effect.flatMap(readPlace({ database: flags.database }, process.env), ({ database, hasDatabase }) =>
    checkDeploy(flowsFile, { url: database, isNamed: hasDatabase }, showProgress())
  )
  const { code, output } = await Effect.runPromise(
    Effect.matchCause(Effect.scoped(checked), {
      onSuccess: (report) => ({ code: report.ok ? 0 : 1, output: flags.json ? asJson(report) : asWords(report) }),
      onFailure: (cause) => {
        const error = Cause.hasFails(cause) ? (Cause.squash(cause) as Error).message : Cause.pretty(cause)
        process.stderr.write(asLines(error.split("\n")))
        return { code: 2, output: flags.json ? asJson({ ok: false, error }) : "" }
      }
    })
  )
  // The flows file may have left a timer or a socket open.
  process.stderr.write("", () => print(output, () => process.exit(code)))
}
