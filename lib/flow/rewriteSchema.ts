/** Rebuilds a schema around new parts. Effect has the means, but leaves them out of its types. */
import * as SchemaAST from "effect/SchemaAST"

export type Rewrite = (ast: SchemaAST.AST) => SchemaAST.AST

/** A schema whose parts have changed comes back without its encoding. */
export const rewriteParts = (ast: SchemaAST.AST, rewrite: Rewrite): SchemaAST.AST =>
  (ast as { recur?: (rewrite: Rewrite) => SchemaAST.AST }).recur?.(rewrite) ?? ast

export const { replaceEncoding } = SchemaAST as unknown as {
  replaceEncoding: (ast: SchemaAST.AST, encoding: ReadonlyArray<SchemaAST.Link> | undefined) => SchemaAST.AST
}
