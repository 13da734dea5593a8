import type { auditActions } from "../../lib/api/client.ts"
import { humanize } from "../text/words.ts"

const words: Record<(typeof auditActions)[number], string> = {
  answer: "Answered a question",
  reassign: "Reassigned a question",
  start: "Started a run",
  resume: "Resumed a run",
  auto_resume: "Let a run go on, as the code fits it again",
  cancel: "Cancelled a run",
  quarantine: "Quarantined a run",
  signal: "Sent a signal",
  decide: "Decided a step's outcome",
  decide_repeat: "Decided whether a step repeats",
  skip_undo: "Dealt with an undo by hand",
  resolve_rollbacks: "Dealt with missed rollbacks",
  retry_now: "Retried a step early",
  wake_now: "Ended a timer early",
  adopt: "Adopted a changed plan",
  retry_from: "Retried a run from a step",
  start_retry: "Started a run as a retry",
  free_id: "Freed the id of a pruned run",
  release_items: "Released restored queue items",
  drop_items: "Dropped restored queue items",
  stop_bulk: "Stopped a bulk command",
  retry_delivery: "Retried a notification",
  invite: "Invited a person",
  renew_link: "Made a new link",
  accept_invitation: "Set a password by link",
  set_role: "Changed a role",
  remove_person: "Removed a person",
  set_password: "Set the first password",
  change_password: "Changed their password",
  admin_link: "Made a link from the shell",
  create_group: "Created a group",
  change_members: "Changed a group's members",
  remove_group: "Removed a group",
  create_token: "Created a token",
  revoke_token: "Revoked a token",
  withdraw_again: "Withdrew access again"
}

export const actionWords = (action: string): string =>
  Object.hasOwn(words, action) ? words[action as keyof typeof words] : humanize(action)
