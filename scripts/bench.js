/** Installs the peers and builds the library, then runs bench/speed on the peers' Node. */
import { join } from "node:path"
import { unlessFresh } from "./support/fresh.js"
import { root, run, tool } from "./support/run.js"
import { buildLibrary, generate } from "./support/steps.js"

const peers = "bench/peers"

unlessFresh(
  { label: "Installing the peers", inputs: [`${peers}/package-lock.json`], output: `${peers}/node_modules` },
  () => {
    const there = { cwd: join(root, peers), stdio: /** @type {const} */ ("pipe") }
    run("npm", ["ci", "--ignore-scripts", "--no-audit", "--no-fund"], there)
    // The one install script that is needed: it puts this platform's Node in place.
    run("npm", ["rebuild", "node"], there)
    tool("typescript", ["-p", peers])
  }
)
generate()
buildLibrary()

const node = join(root, peers, "node_modules/node/bin/node")
run(node, [join(root, "node_modules/jiti/lib/jiti-cli.mjs"), "bench/speed/main.ts", ...process.argv.slice(2)])
