/** Locks that one worker at a time may hold, so that workers which share a disk take turns in a workspace. */
import { setTimeout } from "node:timers/promises"
import type { Transaction } from "../../../store/database/Database.ts"
import { dropHold, takeHold } from "../../../store/workspace/files.ts"
import type { Writer } from "../../../store/write/Writer.ts"
import type { Cluster } from "../Cluster.ts"

const retryMillis = 100

export const makeLock = (writer: Writer, owner: string): Cluster["lock"] => {
  /** This worker's last request for each lock. Only that one may give the row up. */
  const latest = new Map<string, object>()

  return (name, sharedId, onHeld) => {
    const mine = {}
    latest.set(name, mine)
    let isWanted = true

    const insist = async (command: (id: string) => (tx: Transaction) => Promise<boolean>) => {
      const attempt = async () => writer.command(command(await sharedId()))
      while (!(await attempt().catch(() => false)) && !writer.isClosed) await setTimeout(retryMillis, 0, { ref: false })
    }
    const taken = insist((id) => async (tx) => !isWanted || takeHold(id, owner)(tx))
    void taken.then(() => isWanted && !writer.isClosed && onHeld())

    const drop = (id: string) => async (tx: Transaction) => {
      if (latest.get(name) === mine) await dropHold(id, owner)(tx)
      return true
    }
    return () => {
      isWanted = false
      void taken.then(() => insist(drop)).then(() => latest.get(name) === mine && latest.delete(name))
    }
  }
}
