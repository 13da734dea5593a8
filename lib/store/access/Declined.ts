type Code =
  | "person_not_found"
  | "group_not_found"
  | "token_not_found"
  | "unknown_person"
  | "unknown_group"
  | "email_taken"
  | "name_taken"
  | "last_admin"
  | "no_address"

/** Thrown to roll back a change to who has access. `subject` is the name at fault. */
export class Declined extends Error {
  readonly code: Code
  readonly subject: string

  constructor(code: Code, subject = "") {
    super(code)
    this.code = code
    this.subject = subject
  }
}
