/** The flows file that `npm start` serves. */
import { Layer } from "effect"
import { AccessLayer } from "./access.ts"
import { ArchiveLayer } from "./archive.ts"
import { ProofreadLayer } from "./proofread.ts"
import { RefundLayer } from "./refund.ts"
import { ReleaseLayer } from "./release.ts"

export default Layer.mergeAll(RefundLayer, ReleaseLayer, AccessLayer, ArchiveLayer, ProofreadLayer)
