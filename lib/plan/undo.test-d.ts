import * as Schema from "effect/Schema"
import { expectTypeOf, it } from "vitest"
import { Action } from "../flow/index.ts"
import { Node } from "./index.ts"

const Book = Action.make("book", { payload: {}, success: Schema.Struct({ id: Schema.String }), error: Schema.Number })
const Cancel = Action.make("cancel", { payload: { id: Schema.String }, error: Schema.Boolean })
const [book, cancel] = [Book.call({}), Cancel.call({ id: "" })]

type Expected = Node.Node<
  Node.Success<typeof book>,
  Node.Error<typeof book>,
  Node.Services<typeof book | typeof cancel>
>

it("keeps its node's result and errors, and needs the undo's implementations", () => {
  expectTypeOf(Node.undo(book, ({ id }) => Cancel.call({ id }))).toEqualTypeOf<Expected>()
  expectTypeOf(book.pipe(Node.undo(({ id }) => Cancel.call({ id })))).toEqualTypeOf<Expected>()
})

it("refuses the common slips", () => {
  // @ts-expect-error The result has no such field.
  Node.undo(book, ({ booking }) => Cancel.call({ id: booking }))
  // @ts-expect-error The undo is given as a function.
  Node.undo(book, cancel)
  // @ts-expect-error It gives a node, and does no work itself.
  Node.undo(book, async () => undefined)
})
