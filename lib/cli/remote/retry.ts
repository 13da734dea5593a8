import type { RetryPoint, RetryPreview, RetryRepeat, RetryStep, Run } from "../../api/client.ts"
import { stepNamesIn } from "../../plan/stepNames.ts"
import { agree, agreeBy, type Ask, asking, type Previewed } from "./consent.ts"
import { answerNext, type Answers, describeDoubts, undoneAmong } from "./doubts.ts"
import { misuse, Stop } from "./exit.ts"
import { needsOf } from "./needs.ts"
import { type Lines, section } from "./output.ts"
import type { Act, Session } from "./perform.ts"
import { proposalOf } from "./resume.ts"
import { printSteered } from "./steer.ts"
import { table } from "./table.ts"
import { withStepPath } from "./words.ts"

interface Input extends Previewed, Answers {
  readonly from: string | undefined
  readonly round: number | undefined
}

const pasts: Record<RetryRepeat["state"], string> = {
  succeeded: "succeeded, and would take effect twice",
  failed: "failed",
  unknown: "threw, timed out or was cut off, and may have taken effect",
  open: "is still going on",
  deleted: "has been deleted, so nobody knows what it did"
}

/** Only where no idempotency key guards the repeat does it matter how far a failed step got. */
const pastOf = ({ state, needsConsent }: RetryRepeat) =>
  state === "failed" && needsConsent ? "failed, perhaps after doing part of its work" : pasts[state]

const reasons: Partial<Record<NonNullable<RetryStep["because"]>, string>> = {
  after_undone: "came after a step that was undone and runs again",
  changed: "does not fit the current code as it was recorded"
}

const itemsOf = ({ total, kept, open }: NonNullable<RetryStep["items"]>) =>
  kept + open === 0
    ? `all ${total} items start over`
    : `items: ${kept} kept, ${open} go on, ${total - kept - open} had not begun`

const nameOf = ({ action, seenAt, count }: RetryRepeat) =>
  count === undefined ? withStepPath(seenAt.node ?? "", action) : `${action} (in ${count} items)`

const describe = (preview: RetryPreview): Lines => {
  const { steps, repeats, signals, workspace, graph } = preview
  const rows = (effect: string) =>
    steps
      .filter((step) => step.effect === effect)
      .map(({ action, because, tier, id, items }) => [
        withStepPath(id, action),
        items ? itemsOf(items) : because && (reasons[because] ?? because),
        tier === "irreversible" ? "cannot be undone" : "",
        id
      ])
  const repeated = (needsConsent: boolean) =>
    table(
      repeats
        .filter((repeat) => repeat.needsConsent === needsConsent)
        .map((repeat) => [nameOf(repeat), pastOf(repeat), `key: ${repeat.key}`, repeat.id])
    )
  return [
    `A new run would go on from round ${graph.round}. Steps that keep their results: ${rows("keep").length}`,
    ...(workspace ? [`Its workspace is ${workspace}.`] : []),
    ...section("Run again", table(rows("repeat"))),
    ...section("Were undone, and run again under new keys", preview.undone),
    ...section("Had not begun", table(rows("new"))),
    ...section("Signals that are handed on", signals),
    ...describeDoubts(preview),
    ...section("Cannot be undone, but keep their idempotency keys", repeated(false)),
    ...section("Cannot be undone, and need your consent", repeated(true))
  ]
}

const choice = (nodes: Lines) =>
  misuse(["Several steps fit. Give --from one of these:", ...nodes.slice(0, 20)].join("\n"))

const pointOf = async ({ client }: Session, run: Run, { from, round }: Input): Promise<RetryPoint> => {
  if (from === undefined) {
    if (run.failure?.node !== undefined && round === undefined)
      return { node: run.failure.node, round: run.failure.round }
    throw misuse(`Say where to begin with --from. "signalbox runs show" lists the steps.`)
  }
  const { nodes } = await client.loadGraph(run.id, { round })
  // The address of a step in an item is that of its template's, with the item's index.
  const planned = from.replaceAll(/\.each\.\d+/g, ".each")
  if (nodes.some(({ id }) => id === from || id === planned)) return { node: from, round }
  const all = nodes.filter(({ action, parent }) => action !== undefined && parent !== undefined)
  const named = all.filter(({ id, state }) => state !== "skipped" && stepNamesIn(id).at(-1) === from)
  const ofAction = all.filter(({ action }) => action === from)
  const calls = (named.length > 0 ? named : ofAction).map(({ id }) => id)
  if (calls.length > 1) throw choice(calls)
  if (calls[0] === undefined) throw misuse(`The run has no step "${from}". "signalbox runs show" lists them.`)
  return { node: calls[0], round }
}

/** Each step that was undone changes the retry, and what is left to ask. */
const previewAnswered = async (session: Session, run: Run, input: Input, ask: Ask | undefined) => {
  const place = await pointOf(session, run, input)
  const first = await session.client.previewRetry(run.id, place)
  let answers: Answers = { stands: input.stands, undone: undoneAmong(first, input) }
  while (true) {
    const point = { ...place, undone: answers.undone }
    const preview = point.undone.length > 0 ? await session.client.previewRetry(run.id, point) : first
    const more =
      input.dryRun || preview.obstacle ? undefined : await answerNext(preview, answers, input.yes ? undefined : ask)
    if (!more) return { point, preview }
    answers = more
  }
}

const retryFromStep = async (session: Session, run: Run, input: Input, ask: Ask | undefined) => {
  const { point, preview } = await previewAnswered(session, run, input, ask)
  const grave = preview.repeats
    .filter(({ needsConsent }) => needsConsent)
    .map((repeat) => ({
      id: repeat.id,
      action: repeat.action,
      question: `${nameOf(repeat)} ${pastOf(repeat)}. Let it run again?`
    }))
  const proposal = {
    preview,
    grave,
    lines: describe(preview),
    obstacle: preview.obstacle,
    question: "Start the retry?"
  }
  if (!(await agreeBy(ask, session, input, proposal))) return
  const stands = preview.doubts.flatMap(({ id, undone }) => (undone ? [] : [id]))
  const request = { ...point, stands, state: preview.state, consent: grave.map(({ id }) => id), reason: input.reason }
  const started = await session.client.retry(run.id, request)
  session.print(started, () => [started.id])
}

const endBackoff = async (session: Session, run: Run, input: Input) => {
  const waits = run.waits.filter(
    ({ endsEarlyBy, node, subject }) =>
      endsEarlyBy === "retry_now" && (input.from === undefined || [node, subject].includes(input.from))
  )
  const [wait] = waits
  if (waits.length > 1) throw choice(waits.flatMap(({ node }) => node ?? []))
  if (wait === undefined) {
    const [advice = `A parked run takes "runs resume".`] = needsOf(session, run.id, run.quarantine?.cause)
    const message = `The run is ${run.status}, and no such step is backing off. ${advice}`
    throw new Stop("refused", "run_not_ended", message)
  }
  const preview = await session.client.previewWait(run.id, wait.id)
  if (!(await agree(session, input, proposalOf(preview, `Try ${wait.subject ?? "the step"} again now?`)))) return
  printSteered(
    session,
    "Ended the backoff.",
    await session.client.retryNow(run.id, wait.id, input.reason, preview.state)
  )
}

export const retryRun: Act<Input> = async (session, input) => {
  if (input.round !== undefined && input.round < 0) throw misuse("--round counts from 0.")
  const run = await session.client.getRunBrief(input.id)
  if (run.finishedAt === undefined) return endBackoff(session, run, input)
  return asking(session, (ask) => retryFromStep(session, run, input, ask))
}
