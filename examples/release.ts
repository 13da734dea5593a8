/** A release: checks side by side, a soak on a timer, and a signal that promotes it. */
import { gunzipSync, gzipSync } from "node:zlib"
import { Effect, Layer, Schema } from "effect"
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
  error: Schema.Union([CheckFailed, Sleep.SleepRequestInvalid, WaitFor.WaitForRequestInvalid]),
  body: ({ version, notes, soakSeconds = 10 }) =>
    Node.bindPlanned(Pack.call({ version, notes }), (archive) =>
      Node.all({
        version: CheckVersion.call({ version }),
        notes: CheckNotes.call({ notes }),
        archive: CheckArchive.call({ archive })
      }).pipe(
        Node.andThen(StageCanary.call({ version })),
        Node.andThen(Sleep.action.call({ millis: soakSeconds * 1_000 })),
        Node.andThen(WaitFor.action.call({ name: "promote" })),
        Node.andThen(Publish.call({ archive }))
      )
    )
})

const check = (holds: boolean, message: string) => (holds ? Effect.void : Effect.fail(new CheckFailed({ message })))

const actions: Layer.Layer<Flow.Requirements<typeof Release>> = Layer.mergeAll(
  Pack.toLayer(({ version, notes }) => {
    const bytes = gzipSync(JSON.stringify({ version, notes }))
    return Effect.as(save("archives", `${sha256(bytes)}.json.gz`, bytes), { version, sha256: sha256(bytes) })
  }),
  CheckVersion.toLayer(({ version }) =>
    Effect.flatMap(posted("published"), (lines) =>
      check(!lines.some(({ subject }) => subject === version), `${version} has been published already`)
    )
  ),
  CheckNotes.toLayer(({ notes }) =>
    check(notes.trim() !== "" && !/\bTODO\b/.test(notes), "The notes are empty or unfinished")
  ),
  CheckArchive.toLayer(({ archive }) =>
    Effect.flatMap(load("archives", `${archive.sha256}.json.gz`), (bytes) =>
      check(sha256(bytes) === archive.sha256 && gunzipSync(bytes).includes(archive.version), "The archive is damaged")
    )
  ),
  StageCanary.toLayer(({ version }) => post({ kind: "canary", subject: version })),
  Publish.toLayer(({ archive }) => Effect.as(post({ kind: "published", subject: archive.version }), archive))
)

export const ReleaseLayer = Layer.merge(actions, Interpreter.layer(Release))
