/** A release: checks side by side, a soak on a timer, and a signal that promotes it. */
import { gunzipSync, gzipSync } from "node:zlib"
import { Schema } from "effect"
import { Action, Fault, Flow, Interpreter, Sleep, WaitFor } from "signalbox"
import { Node } from "signalbox/plan"
import { load, post, posted, save, sha256 } from "./books.ts"

class CheckFailed extends Schema.TaggedError<CheckFailed>()("release/CheckFailed", { message: Schema.String }) {}
Fault.register("release/CheckFailed", "user")

const Version = Schema.String.annotate({ title: "Version", examples: ["1.4.0"] }).check(
  Schema.isPattern(/^\d+\.\d+\.\d+$/, { expected: "a version such as 1.4.0" })
)
const Archive = Schema.Struct({ version: Version, sha256: Schema.String })

const Pack = Action.make("release/pack", { payload: { version: Version, notes: Schema.String }, success: Archive })
const CheckVersion = Action.make("release/check-version", { payload: { version: Version }, error: CheckFailed })
const CheckNotes = Action.make("release/check-notes", { payload: { notes: Schema.String }, error: CheckFailed })
const CheckArchive = Action.make("release/check-archive", { payload: { archive: Archive }, error: CheckFailed })
const StageCanary = Action.make("release/stage-canary", { payload: { version: Version }, tier: "irreversible" })
const Publish = Action.make("release/publish", {
  payload: { archive: Archive },
  success: Archive,
  tier: "irreversible"
})

export const Release = Flow.make("release", {
  description: 'Packs and checks a release, lets a canary soak, and publishes it on the signal "promote".',
  payload: {
    version: Version,
    notes: Schema.String.annotate({ title: "Release notes", examples: ["Faster exports"] }),
    soakSeconds: Schema.optionalKey(
      Schema.Natural.annotate({ title: "Soak time in seconds", description: "10 if left empty" })
    )
  },
  success: Archive,
  error: CheckFailed,
  body: ({ version, notes, soakSeconds = 10 }) =>
    Node.steps()
      .step("archive", () => Pack.call({ version, notes }))
      .step("checks", ({ archive }) =>
        Node.all({
          version: CheckVersion.call({ version }),
          notes: CheckNotes.call({ notes }),
          archive: CheckArchive.call({ archive })
        })
      )
      .step("canary", () => StageCanary.call({ version }))
      .step("soak", () => Sleep.action.call({ millis: soakSeconds * 1_000 }))
      .step("promotion", () => WaitFor.action.call({ name: "promote" }))
      .return(({ archive }) => Publish.call({ archive }))
})

const check = (holds: boolean, message: string) => {
  if (!holds) throw new CheckFailed({ message })
}

export const ReleaseLayer = Interpreter.layerAll({
  flows: [Release],
  actions: [
    Pack.implement(async ({ version, notes }) => {
      const bytes = gzipSync(JSON.stringify({ version, notes }))
      await save("archives", `${sha256(bytes)}.json.gz`, bytes)
      return { version, sha256: sha256(bytes) }
    }),
    CheckVersion.implement(async ({ version }) => {
      check((await posted("published", version)).length === 0, `${version} has been published already`)
    }),
    CheckNotes.implement(async ({ notes }) => {
      check(notes.trim() !== "" && !/\bTODO\b/.test(notes), "The notes are empty or unfinished")
    }),
    CheckArchive.implement(async ({ archive }) => {
      const bytes = await load("archives", `${archive.sha256}.json.gz`)
      check(sha256(bytes) === archive.sha256 && gunzipSync(bytes).includes(archive.version), "The archive is damaged")
    }),
    StageCanary.implement(({ version }) => post({ kind: "canary", subject: version })),
    Publish.implement(async ({ archive }) => {
      await post({ kind: "published", subject: archive.version })
      return archive
    })
  ]
})
