import { useQueryClient } from "@tanstack/react-query"
import { useEffect, useState } from "react"
import { queries } from "./queries.ts"
import { makeRefresher } from "./refresher.ts"
import { type Connection, follow } from "./stream.ts"

/** Keeps every query fresh, and says whether it can. */
export const useLiveUpdates = (): Connection => {
  const client = useQueryClient()
  const [connection, setConnection] = useState<Connection>("connecting")
  useEffect(() => {
    const refresh = makeRefresher(client)
    return follow((report) => {
      if ("change" in report) return refresh(report.change)
      setConnection(report.connection)
      // A stream also ends with its session, which only a request can tell from an outage.
      if (report.connection === "offline") void client.invalidateQueries(queries.me(), { cancelRefetch: false })
    })
  }, [client])
  return connection
}
