/** Keeps a loop's record of which items are finished. It rides with other commits, and causes none of its own. */
import * as Exit from "effect/Exit"
import { describeItemFailure } from "../../../flow/interpreter/loop/collected.ts"
import { aboutLoop, type LoopProgress, withIndex } from "../../../store/loops/model.ts"
import { summariseWork } from "../races/irreversibleWork.ts"
import type { Loop, Round } from "../round/Round.ts"

/** The note that no commit has taken yet, and the items that it is the first to call finished. */
const unwritten = new WeakMap<Loop, { readonly withdraw: () => boolean; readonly items: Array<Round> }>()

/**
 * An earlier note that is still queued is withdrawn, and not changed in its place. So no commit can say that an item is
 * finished before the item's own entries are written. If the process dies first, the item is only replayed once more.
 */
const note = (outer: Round, loop: Loop, progress: LoopProgress, finished?: Round): void => {
  loop.recorded.progress = progress
  const earlier = unwritten.get(loop)
  const items = earlier?.withdraw() ? earlier.items : []
  if (finished) items.push(finished)
  // The commit's own news of these waits comes first, or it would put them back in memory.
  const forget = () => queueMicrotask(() => items.splice(0).forEach(({ waits }) => waits.forgetOwn()))
  const journal = outer.journal.within({ loopNo: loop.recorded.no, itemNo: aboutLoop.progress })
  unwritten.set(loop, { withdraw: journal.note("progress", () => progress, { onCommit: forget }), items })
}

export const noteFinished = (item: Round, exit: Exit.Exit<unknown, unknown>): void => {
  const { outer, loop, index } = item.item!
  const { no: loopNo, progress: before } = loop.recorded
  const isSuccess = Exit.isSuccess(exit)
  if (!isSuccess) {
    const message = item.passwords.hide(describeItemFailure(exit.cause))
    outer.journal.within({ loopNo, itemNo: aboutLoop.failures }).note("item_failed", () => ({ index, message }))
  }
  const { hasActed, hasWaited } = summariseWork(item)
  const failing = before.failing?.filter((other) => other !== index)
  const progress = {
    finished: withIndex(before.finished, index),
    succeeded: before.succeeded + (isSuccess ? 1 : 0),
    collected: before.collected + (isSuccess ? 0 : 1),
    failing: failing?.length ? failing : undefined,
    hasActed: before.hasActed || hasActed || undefined,
    hasWaited: before.hasWaited || hasWaited || undefined
  }
  note(outer, loop, progress, item)
}

export const noteFailing = (outer: Round, loop: Loop, indexes: ReadonlyArray<number>): void => {
  const { progress } = loop.recorded
  const failing = [...new Set([...(progress.failing ?? []), ...indexes])]
  if (failing.length !== (progress.failing?.length ?? 0)) note(outer, loop, { ...progress, failing })
}
