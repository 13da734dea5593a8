/** The file that runs are exported as. */
import type { ExportedRun } from "../../operator/search/runExport.ts"
import { download, json, time } from "../http/download.ts"

export const exportResponse = download<ExportedRun>("runs", {
  id: (run) => run.id,
  flow: (run) => run.flow,
  status: (run) => run.status,
  key: (run) => run.key,
  startedBy: (run) => run.startedBy,
  parentId: (run) => run.parentId,
  createdAt: (run) => time(run.createdAt),
  finishedAt: (run) => time(run.finishedAt),
  durationMs: (run) => run.finishedAt && run.finishedAt - run.createdAt,
  waitReason: (run) => run.wait?.reason,
  waitingFor: (run) => run.wait?.subject ?? run.wait?.signal,
  wakeAt: (run) => time(run.wait?.wakeAt),
  quarantineCause: (run) => run.held?.cause,
  fault: (run) => run.fault,
  payload: (run) => run.payloadOmitted ?? json(run.payload),
  result: (run) => run.outcomeOmitted ?? json(run.result),
  error: (run) => json(run.error)
})
