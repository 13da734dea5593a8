/** Runs a flow's body: builds its plan, and walks it against real values. */
export { childExecutionId } from "./interpreter/calls.ts"
export { InterpreterError } from "./interpreter/errors.ts"
export { interpret, type Interpretation, type Services } from "./interpreter/interpret.ts"
export { layer, layerWithImplementations } from "./interpreter/layer.ts"
export { maximumPageBytes } from "./interpreter/pages.ts"
export { layerAll } from "./interpreter/layerAll.ts"
