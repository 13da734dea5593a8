/**
 * Every change of a run's `status`, `owner` and `epoch` is written in this folder. `onlyWriter.test.ts` keeps it so.
 *
 *   From                To                            When                                      File
 *   (none)              pending                       it is started or retried                  create.ts
 *   (none)              running                       it is started and claimed at once         create.ts
 *   pending             running                       an engine claims it                       claim.ts
 *   suspended           running                       it is woken and claimed at once           claim.ts
 *   running             suspended                     its driver parks it                       release.ts
 *   running             pending                       its driver lets go of it, or dies         release.ts
 *   suspended           pending                       a wait completes, or a person resumes it  wake.ts
 *   any but ended       pending or running (*)        a cancel is requested                     wake.ts
 *   any but ended       quarantined                   a person or the engine holds it           quarantine.ts
 *   any but ended       quarantined                   the database is found to be a copy        restore.ts
 *   running             quarantined                   a restored run is cancelled, with undos   end.ts
 *   quarantined         pending or running (*)        its last hold is lifted                   quarantine.ts
 *   running             completed, failed, cancelled  its driver ends it                        end.ts
 *   quarantined         completed, failed, cancelled  the same, if its finalizers had run       end.ts
 *
 *   (*) `running` if it still has an owner, who then looks again.
 *
 * A run has an owner from its claim until it is released or ends, even if it is quarantined meanwhile. Each claim and
 * each takeover raises the epoch. A driver's writes name the epoch of its claim, so a former owner can write nothing.
 *
 * Every claim is built from two definitions: `isClaimable` says whether a run may be claimed, and `claimedValues` says
 * what the claim sets.
 */
export * from "./claim.ts"
export * from "./conditions.ts"
export * from "./create.ts"
export * from "./end.ts"
export * from "./quarantine.ts"
export * from "./release.ts"
export * from "./wake.ts"
