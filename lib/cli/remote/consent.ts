/** What stands between a preview and its command. */
import { createInterface } from "node:readline"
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

/** The end of input is a no. */
const agreesToAll = async (terminal: NonNullable<Session["terminal"]>, questions: Lines) => {
  const reader = createInterface({ input: terminal.input, terminal: false })
  const replies = reader[Symbol.asyncIterator]()
  try {
    for (const question of questions) {
      terminal.output.write(`${asText(question)} [y/N] `)
      if (!/^y(es)?$/i.test(String((await replies.next()).value).trim())) return false
    }
    return true
  } finally {
    reader.close()
  }
}

/** Shows the preview, and gives true once the command and each grave step are agreed to. A dry run gives false. */
export const agree = async (session: Session, input: Previewed, proposal: Proposal): Promise<boolean> => {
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
  if (input.yes || !session.terminal) {
    const actions = [...new Set(lacking.map(({ action }) => JSON.stringify(action)))].join(", ")
    const needs = [!input.yes && "--yes", actions && `--consent for what cannot be undone: ${actions}`].filter(Boolean)
    const code = actions ? "consent_required" : "confirmation_required"
    throw new Stop("unconfirmed", code, `Nothing was done. To go on, give ${needs.join(", and ")}.`)
  }

  const consents =
    lacking.length > few
      ? [`Let all ${lacking.length} steps that cannot be undone run?`]
      : lacking.map((step) => step.question)
  if (await agreesToAll(session.terminal, [...consents, question])) return true
  throw new Stop("unconfirmed", "declined", "Nothing was done.")
}
