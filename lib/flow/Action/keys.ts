/** The derivations behind step keys. They are part of the stored format, and never change. */
import { canonicalJson, sha256 } from "../../plan/digest.ts"
import type { AllocationIdentity, InvocationInput } from "./StepIdentity.ts"

// The site comes last, so that a hash of a long address can be extended and need not be redone.
export const scopeOf = ({ kind, name, idempotency, site }: AllocationIdentity): string =>
  sha256(JSON.stringify([kind, name, idempotencyText(idempotency), site ?? null]))

export const keyOf = ({ runId, parentScope, ordinal, tier }: InvocationInput): string =>
  sha256(JSON.stringify(["invocation", runId, parentScope ?? null, ordinal, tier]))

/** An object is wrapped, so that it never equals the string that spells it. */
export const idempotencyText = (idempotency: AllocationIdentity["idempotency"]): string | [string] | null =>
  typeof idempotency === "object" ? [canonicalJson(idempotency)] : (idempotency ?? null)
