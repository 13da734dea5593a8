/** Skips work whose inputs have not changed since it last succeeded. */
import { createHash } from "node:crypto"
import { existsSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs"
import { join } from "node:path"
import { root } from "./run.js"

const isTest = /\.test(-d)?\.tsx?$|^test-support$/

/**
 * @param {string} path
 * @returns {Array<string>}
 */
const filesAt = (path) => {
  const stats = statSync(join(root, path), { throwIfNoEntry: false })
  if (!stats?.isDirectory()) return stats ? [path] : []
  const names = readdirSync(join(root, path)).filter((name) => !isTest.test(name))
  return names.sort().flatMap((name) => filesAt(`${path}/${name}`))
}

/** @param {ReadonlyArray<string>} inputs */
const digestOf = (inputs) => {
  const hash = createHash("sha256")
  for (const file of inputs.flatMap(filesAt)) hash.update(`\0${file}\0`).update(readFileSync(join(root, file)))
  return hash.digest("hex")
}

/**
 * Runs `work` unless `output` was last made from the same inputs. The record is kept in `output`, and goes with it.
 * @param {{ label: string, inputs: ReadonlyArray<string>, output: string }} step Paths are from the project's root.
 * @param {() => void} work
 */
export const unlessFresh = ({ label, inputs, output }, work) => {
  const record = join(root, output, ".inputs")
  const digest = digestOf(inputs)
  if (existsSync(record) && readFileSync(record, "utf8") === digest) return
  console.error(`${label}...`)
  rmSync(record, { force: true })
  work()
  writeFileSync(record, digest)
}
