/** Generates the Prisma client. */
import { generate } from "./support/steps.js"

generate()
