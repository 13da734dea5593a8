import { useQuery } from "@tanstack/react-query"
import { queries } from "./queries.ts"

/** What to offer this person. The server decides what is allowed. */
export const useMay = () => {
  const role = useQuery(queries.me()).data?.role
  return {
    readRuns: role !== undefined && role !== "approver",
    operate: role === "operator" || role === "admin",
    administer: role === "admin"
  }
}

export type Permission = keyof ReturnType<typeof useMay>
