/** Builds the library into dist/ and the console into .next/. */
import { build } from "./support/steps.js"

build()
