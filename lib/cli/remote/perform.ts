/** Runs one command against a server, and gives each way that it can end its words and its exit code. */
import { ApiError } from "../../api/client.ts"
import { type Address, connect, type Connection } from "./connect.ts"
import { type Ending, exitCodes, Stop } from "./exit.ts"
import { makeOutput, type Output, type Shell } from "./output.ts"

export interface Place extends Address {
  readonly json: boolean
}

export interface Session extends Output, Connection {
  readonly stdin: Shell["stdin"]
}

export type Act<Input> = (session: Session, input: Input) => Promise<Ending | void>

const causesOf = (error: unknown): Array<Error> => (error instanceof Error ? [error, ...causesOf(error.cause)] : [])

const notSignalbox = "Check that the address is that of a Signalbox of this version."

const explain = (error: unknown): Stop => {
  // One that the connection threw has been wrapped by the client.
  const known = causesOf(error).find((cause) => cause instanceof Stop)
  if (known) return known
  if (!(error instanceof ApiError)) throw error
  const { status, code, message } = error
  if (status === 401) {
    return new Stop("refused", code, "The server needs a valid API token in SIGNALBOX_TOKEN. An admin can make one.")
  }
  if (code === "invalid_request") return new Stop("usage", code, message)
  if (code === "bad_reply" || code === "schema_mismatch") {
    const what = code === "bad_reply" ? message : "The server's reply was not understood."
    return new Stop("unreachable", code, `${what} ${notSignalbox}`)
  }
  return new Stop(status === 0 || status >= 500 ? "unreachable" : "refused", code, message)
}

/** Gives the exit code. */
export const performIn = async <Input>(shell: Shell, act: Act<Input>, input: Input & Place): Promise<number> => {
  const output = makeOutput(shell, input.json)
  try {
    const ending = await act({ ...output, ...connect(input, shell.env), stdin: shell.stdin }, input)
    return exitCodes[ending ?? "ok"]
  } catch (error) {
    const { ending, code, message } = explain(error)
    output.tell(message.split("\n"))
    output.print({ code, message }, () => [])
    return exitCodes[ending]
  }
}

export const perform = async <Input>(act: Act<Input>, input: Input & Place): Promise<void> => {
  let isLost = false
  // A reader that has seen enough, such as `head`, is no fault. A full disk is.
  process.stdout.on("error", (error: NodeJS.ErrnoException) => {
    if (error.code === "EPIPE") return
    process.stderr.write(`The output cannot be written: ${error.message}\n`)
    isLost = true
    process.exitCode = exitCodes.refused
  })
  process.stderr.on("error", () => {})
  const code = await performIn(process, act, input)
  if (!isLost) process.exitCode = code
}
