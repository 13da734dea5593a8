/** What stands between a preview and its command. */
import { createInterface, type Interface } from "node:readline"
import { asText } from "../../host/terminal.ts"
import { Stop } from "./exit.ts"
import type { Lines } from "./output.ts"
import type { Session } from "./perform.ts"

export interface Previewed {
  readonly id: string
  readonly dryRun: boolean
  readonly yes: boolean
  readonly consent: ReadonlyArray<string>
  readonly state: string | undefined
  readonly reason: string | undefined
}

export interface Proposal {
  readonly preview: { readonly state?: string }
  readonly lines: Lines
  /** Why the command would be refused. */
  readonly obstacle: { readonly code: string; readonly message: string } | undefined
  /** The steps that cannot be undone, each of which needs its own consent. */
  readonly grave: ReadonlyArray<{ readonly id: string; readonly action: string; readonly question: string }>
  readonly question: string
}

/** Up to this many steps are asked about one by one. */
const few = 10

/** Gives nothing for a reply that is neither a yes nor a no, or at the end of input. */
export type Ask = (question: string, hint: string) => Promise<boolean | undefined>

/** All of a command's questions share one reader, or lines that were typed ahead would be lost between them. */
export const asking = async <A>({ terminal }: Session, use: (ask: Ask | undefined) => Promise<A>): Promise<A> => {
  if (!terminal) return use(undefined)
  let reader: Interface | undefined
  let replies: AsyncIterator<string> | undefined
  const ask: Ask = async (question, hint) => {
    reader ??= createInterface({ input: terminal.input, terminal: false })
    replies ??= reader[Symbol.asyncIterator]()
    terminal.output.write(`${asText(question)} [${hint}] `)
    const reply = String((await replies.next()).value).trim()
    return /^y(es)?$/i.test(reply) ? true : /^no?$/i.test(reply) ? false : undefined
  }
  try {
    return await use(ask)
  } finally {
    reader?.close()
  }
}

/** Shows the preview, and gives true once the command and each grave step are agreed to. A dry run gives false. */
export const agreeBy = async (
  ask: Ask | undefined,
  session: Session,
  input: Previewed,
  proposal: Proposal
): Promise<boolean> => {
  const { preview, lines, obstacle, grave, question } = proposal
  if (input.dryRun) {
    const notes = [obstacle && `It would be refused: ${obstacle.message}`, preview.state && `State: ${preview.state}`]
    session.print(preview, () => [...lines, "", ...notes.flatMap((note) => note || [])])
    return false
  }
  if (obstacle) throw new Stop("refused", obstacle.code, obstacle.message)
  session.tell([...lines, ""])
  if (input.state !== undefined && input.state !== preview.state) {
    throw new Stop("refused", "run_moved", "The run or its code has changed since that preview. Nothing was done.")
  }

  const lacking = grave.filter(({ id, action }) => !input.consent.includes(id) && !input.consent.includes(action))
  if (input.yes && lacking.length === 0) return true
  if (input.yes || !ask) {
    const actions = [...new Set(lacking.map(({ action }) => JSON.stringify(action)))].join(", ")
    const needs = [!input.yes && "--yes", actions && `--consent for what cannot be undone: ${actions}`].filter(Boolean)
    const code = actions ? "consent_required" : "confirmation_required"
    throw new Stop("unconfirmed", code, `Nothing was done. To go on, give ${needs.join(", and ")}.`)
  }

  const consents =
    lacking.length > few
      ? [`Let all ${lacking.length} steps that cannot be undone run?`]
      : lacking.map((step) => step.question)
  for (const asked of [...consents, question]) {
    if (!(await ask(asked, "y/N"))) throw new Stop("unconfirmed", "declined", "Nothing was done.")
  }
  return true
}

/** The same, for a command that has nothing else to ask. */
export const agree = (session: Session, input: Previewed, proposal: Proposal): Promise<boolean> =>
  asking(session, (ask) => agreeBy(ask, session, input, proposal))
