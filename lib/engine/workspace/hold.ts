/** Workers that share a disk take turns in a workspace, one worker at a time. */
import { setTimeout } from "node:timers/promises"
import { sha256 } from "../../plan/digest.ts"
import type { Transaction } from "../../store/database/Database.ts"
import { dropHold, takeHold } from "../../store/workspace/files.ts"
import type { Core } from "../runtime/Core.ts"
import type { Home } from "./Home.ts"

const retryMillis = 100

/** The last hold of each workspace that this worker has asked for. Only that one may give the row up. */
const latest = new WeakMap<Home, Map<string, object>>()

/** Calls `onHeld` once no other worker is in the directory. Gives the way to let go, or to stop asking. */
export const hold = ({ writer, owner }: Core, home: Home, directory: string, onHeld: () => void): (() => void) => {
  const holds = latest.get(home) ?? new Map<string, object>()
  const mine = {}
  latest.set(home, holds.set(directory, mine))
  let isWanted = true

  const insist = async (command: (id: string) => (tx: Transaction) => Promise<boolean>) => {
    const attempt = async () =>
      writer.command(command(sha256(`${await home.identity()} ${await home.nameOf(directory)}`)))
    while (!(await attempt().catch(() => false)) && !writer.isClosed) await setTimeout(retryMillis, 0, { ref: false })
  }
  const taken = insist((id) => async (tx) => !isWanted || takeHold(id, owner)(tx))
  void taken.then(() => isWanted && !writer.isClosed && onHeld())

  const drop = (id: string) => async (tx: Transaction) => {
    if (holds.get(directory) === mine) await dropHold(id, owner)(tx)
    return true
  }
  return () => {
    isWanted = false
    void taken.then(() => insist(drop)).then(() => holds.get(directory) === mine && holds.delete(directory))
  }
}
