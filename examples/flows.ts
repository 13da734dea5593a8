/** The flows file that `npm start` serves. */
import { Layer } from "effect"
import { RefundLayer } from "./refund.ts"
import { ReleaseLayer } from "./release.ts"

export default Layer.mergeAll(RefundLayer, ReleaseLayer)
