import type { Role } from "../../lib/api/client.ts"

/** What each role does, from the least to the most. */
export const roles: Record<Role, string> = {
  approver: "answers the questions assigned to them, and sees no runs",
  viewer: "reads runs and questions, and changes nothing",
  operator: "starts and steers runs, and answers unassigned questions too",
  admin: "does all that an operator does, and manages people and API tokens"
}
