import { existsSync, readdirSync } from "node:fs"
import { delimiter, join } from "node:path"
import { tryApt } from "./apt.js"

/** Debian keeps each version's programs here, and off PATH. */
const debian = "/usr/lib/postgresql"

/** The directory of PostgreSQL's server programs: the one in SIGNALBOX_POSTGRES, else Debian's newest, else on PATH. */
const installedPostgres = () => {
  const versions = existsSync(debian) ? readdirSync(debian).toSorted((a, b) => Number(b) - Number(a)) : []
  const places = [
    ...versions.map((version) => join(debian, version, "bin")),
    ...(process.env.PATH ?? "").split(delimiter)
  ]
  const chosen = process.env.SIGNALBOX_POSTGRES
  return (chosen ? [chosen] : places).find((place) =>
    ["initdb", "postgres"].every((name) => existsSync(join(place, name)))
  )
}

/** Installs PostgreSQL if there is none and that can be done. */
export const installPostgres = () => {
  if (process.env.SIGNALBOX_POSTGRES || installedPostgres()) return
  console.error("Installing PostgreSQL...")
  tryApt("postgresql")
}

export const findPostgres = () => {
  const found = installedPostgres()
  if (found) return found
  throw new Error("The tests need PostgreSQL. Install it, or set SIGNALBOX_POSTGRES to the directory that has initdb.")
}
