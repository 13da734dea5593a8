/** Documents copied to three vaults: a child run for each, a quorum of copies, and retries when a vault is busy. */
import { gunzipSync, gzipSync } from "node:zlib"
import { Schema } from "effect"
import { Action, Flow, Interpreter, RetryPolicy } from "signalbox"
import { Node } from "signalbox/plan"
import { load, save, sha256 } from "./books.ts"

class VaultBusy extends Schema.TaggedError<VaultBusy>()("archive/VaultBusy", { message: Schema.String }) {}
class BadCopy extends Schema.TaggedError<BadCopy>()("archive/BadCopy", { message: Schema.String }) {}

const Failure = Schema.Union([VaultBusy, BadCopy])
const Vault = Schema.Literals(["north", "east", "west"])
const Document = Schema.Struct({
  title: Schema.NonEmptyString.annotate({ title: "Title", examples: ["Terms of sale"] }),
  text: Schema.NonEmptyString.annotate({ title: "Text", examples: ["Returns are free for 30 days."] })
})
const Receipt = Schema.Struct({ title: Schema.String, sha256: Schema.String })

const Store = Action.make("archive/store", {
  payload: { vault: Vault, text: Schema.String },
  error: VaultBusy,
  retryPolicy: RetryPolicy.make({ initialMs: 6_000, factor: 1.5, maxMs: 30_000, maxAttempts: 20 })
})

const ReadBack = Action.make("archive/read-back", { payload: { vault: Vault, sha256: Schema.String }, error: BadCopy })

const ArchiveDocument = Flow.make("archive/document", {
  payload: Document,
  success: Receipt,
  error: Failure,
  body: ({ title, text }) =>
    Node.steps()
      .step("copies", () =>
        Node.quorum(2, {
          north: Store.call({ vault: "north", text }),
          east: Store.call({ vault: "east", text }),
          west: Store.call({ vault: "west", text })
        })
      )
      .step("proof", () =>
        Node.any({
          north: ReadBack.call({ vault: "north", sha256: sha256(text) }),
          east: ReadBack.call({ vault: "east", sha256: sha256(text) }),
          west: ReadBack.call({ vault: "west", sha256: sha256(text) })
        })
      )
      .return(() => ({ title, sha256: sha256(text) }))
})

export const Archive = Flow.make("archive", {
  description: "Copies each document to two of three vaults, as a child run. Add a second document to see retries.",
  payload: {
    documents: Schema.Array(Document)
      .annotate({
        title: "Documents",
        examples: [
          [
            { title: "Terms of sale", text: "Returns are free for 30 days." },
            { title: "Opening hours", text: "Weekdays, nine to five." }
          ]
        ]
      })
      .check(Schema.isMinLength(1), Schema.isMaxLength(10))
  },
  success: Schema.Array(Receipt),
  error: Failure,
  body: ({ documents }) => Node.forEach(documents, (document) => ArchiveDocument.child(document))
})

/** Like a storage service with a rate limit, a vault turns a new write away for five seconds after its last. */
const freeAt = new Map<string, number>()

export const ArchiveLayer = Interpreter.layerAll({
  flows: [Archive],
  actions: [
    Store.implement(async ({ vault, text }, step) => {
      if (step.attempt === 1 && Date.now() < (freeAt.get(vault) ?? 0)) {
        throw new VaultBusy({ message: `The ${vault} vault is busy` })
      }
      freeAt.set(vault, Date.now() + 5_000)
      await save(`vaults/${vault}`, `${sha256(text)}.gz`, gzipSync(text))
    }),
    ReadBack.implement(async ({ vault, sha256: expected }) => {
      const found = await load(`vaults/${vault}`, `${expected}.gz`)
        .then((bytes) => sha256(gunzipSync(bytes)))
        .catch(() => undefined)
      if (found !== expected) throw new BadCopy({ message: `The ${vault} vault has no intact copy` })
    })
  ]
})
