/** Generates the Prisma client. */
import { tool } from "./support/run.js"

// Generating never runs the schema engine, but Prisma downloads one unless this names some executable.
const env = { PRISMA_SCHEMA_ENGINE_BINARY: process.execPath }

tool("prisma", ["generate", "--schema", "prisma/sqlite"], { env, stdio: "pipe" })
