import * as Schema from "effect/Schema"

/** The defect of filing a second, different implementation of a tag without `override`. */
export class DuplicateImplementation extends Schema.TaggedError<DuplicateImplementation>()(
  "@smthrs/flow/DuplicateImplementation",
  {
    name: Schema.String,
    /** Where each action is declared, if the two implementations are of different ones. */
    conflict: Schema.optional(Schema.String)
  }
) {
  override get message(): string {
    return (
      this.conflict ?? `The action "${this.name}" already has an implementation. Pass { override: true } to replace it.`
    )
  }
}

/** What an implementation fails with to have an infrastructure event retried under its `interruptRetryPolicy`. */
export class InfraInterrupt extends Schema.TaggedError<InfraInterrupt>()("@smthrs/flow/InfraInterrupt", {
  code: Schema.tag("infra_interrupt"),
  reason: Schema.optional(Schema.Unknown)
}) {}

/** The defect of an action that has spent its `interruptRetryPolicy`. */
export class InfraInterruptRetriesExhausted extends Schema.TaggedError<InfraInterruptRetriesExhausted>()(
  "@smthrs/flow/InfraInterruptRetriesExhausted",
  {
    code: Schema.tag("infra_interrupt_retries_exhausted"),
    actionName: Schema.String,
    attempts: Schema.Number,
    interrupt: InfraInterrupt,
    message: Schema.String
  }
) {}

/** The defect of an irreversible action that would have to run again, and has no key to deduplicate by. */
export class IrreversibleRetryRequiresIdempotencyKey extends Schema.TaggedError<IrreversibleRetryRequiresIdempotencyKey>()(
  "@smthrs/flow/IrreversibleRetryRequiresIdempotencyKey",
  { code: Schema.tag("irreversible_retry_requires_idempotency_key"), actionName: Schema.String, attempt: Schema.Number }
) {
  override get message(): string {
    return (
      `The irreversible action "${this.actionName}" cannot run again, because it has no idempotencyKey. ` +
      "Declare one, or, if the action waits for something, split it into the effect and the wait."
    )
  }
}

/** The defect of dispatching one action twice at once with nothing but arrival order to tell the two apart. */
export class ConcurrentKeylessDispatch extends Schema.TaggedError<ConcurrentKeylessDispatch>()(
  "@smthrs/flow/ConcurrentKeylessDispatch",
  { code: Schema.tag("concurrent_keyless_dispatch"), actionName: Schema.String }
) {
  override get message(): string {
    return `The action "${this.actionName}" was dispatched twice at once. Give each call its own idempotencyKey.`
  }
}

/** The defect of an object `idempotencyKey` that holds something other than plain JSON, at `path`. */
export class UncanonicalIdempotencyKey extends Schema.TaggedError<UncanonicalIdempotencyKey>()(
  "@smthrs/flow/UncanonicalIdempotencyKey",
  {
    code: Schema.tag("uncanonical_idempotency_key"),
    actionName: Schema.String,
    reason: Schema.String,
    path: Schema.String,
    message: Schema.String
  }
) {}
