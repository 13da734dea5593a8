/** Documents copied to three vaults: a child run for each, a quorum of copies, and retries when a vault is busy. */
import { gunzipSync, gzipSync } from "node:zlib"
import { Clock, Effect, Layer, Schema } from "effect"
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

const inEachVault = <N extends Node.Any>(step: (vault: typeof Vault.Type) => N) =>
  Object.fromEntries(Vault.literals.map((vault) => [vault, step(vault)]))

const ArchiveDocument = Flow.make("archive/document", {
  payload: Document,
  success: Receipt,
  error: Failure,
  body: ({ title, text }) => {
    const copies = inEachVault((vault) => Store.call({ vault, text }))
    const readings = inEachVault((vault) => ReadBack.call({ vault, sha256: sha256(text) }))
    return Node.quorum(2, copies).pipe(
      Node.andThen(Node.any(readings)),
      Node.andThen(Node.succeed({ title, sha256: sha256(text) }))
    )
  }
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
  body: ({ documents }) => {
    const children = documents.map(
      (document, index) => [`document ${index + 1}`, ArchiveDocument.child(document)] as const
    )
    return Node.map(Node.all(Object.fromEntries(children)), (receipts) => children.map(([name]) => receipts[name]!))
  }
})

/** Like a storage service with a rate limit, a vault takes one write in five seconds. */
const storing = Layer.suspend(() => {
  const freeAt = new Map<string, number>()
  return Store.toLayer(
    Effect.fnUntraced(function* ({ vault, text }) {
      const now = yield* Clock.currentTimeMillis
      if (now < (freeAt.get(vault) ?? 0)) return yield* new VaultBusy({ message: `The ${vault} vault is busy` })
      freeAt.set(vault, now + 5_000)
      return yield* save(`vaults/${vault}`, `${sha256(text)}.gz`, gzipSync(text))
    })
  )
})

const reading = ReadBack.toLayer(({ vault, sha256: expected }) =>
  load(`vaults/${vault}`, `${expected}.gz`).pipe(
    Effect.map((bytes) => sha256(gunzipSync(bytes)) === expected),
    Effect.catchDefect(() => Effect.succeed(false)),
    Effect.flatMap((isIntact) =>
      isIntact ? Effect.void : Effect.fail(new BadCopy({ message: `The ${vault} vault has no intact copy` }))
    )
  )
)

const actions: Layer.Layer<Flow.Requirements<typeof ArchiveDocument>> = Layer.merge(storing, reading)

export const ArchiveLayer = Layer.merge(actions, Interpreter.layer(Archive))
