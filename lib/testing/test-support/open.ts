import { onTestFinished } from "vitest"
import { createTestEngine } from "../index.ts"

/** A test engine that closes with its test. */
export const open: typeof createTestEngine = async (...given) => {
  const engine = await createTestEngine(...given)
  onTestFinished(engine.close)
  return engine
}
