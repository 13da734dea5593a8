/**
 * The store's SQL toolkit. A statement is written once for both databases, out of fragments, and is run in one of two ways.
 *
 * - One whose text never changes is `prepared` when its module loads. The engine's reads and writes are of this kind.
 * - One that is put together for each call, such as a search, is written with `sql` and run by `select` or `execute`.
 */
export * from "./dialects.ts"
export * from "./fragments.ts"
export * from "./prepared.ts"
export * from "./select.ts"
export * from "./tables.ts"
