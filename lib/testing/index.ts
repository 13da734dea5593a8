/** Runs flows in a test, on the real engine over a database in memory and a clock that the test moves. */
export { createTestEngine, type Replacement, type TestEngine, type TestEngineOptions } from "./TestEngine.ts"
export { RunNotFinished, type TestQuestion, type TestRun, type TestUndo, type TestWait } from "./TestRun.ts"
