/** The test for code whose source cannot be read: call the builder with a real value in a placeholder's place. */
import type { Ast } from "../../../plan/ast.ts"
import { isNode } from "../../../plan/Node.ts"
import * as Planned from "../../../plan/Planned.ts"

const standIns = [false, undefined, true]

/** A placeholder whose field at `path` is a real value. */
const replacing = (planned: unknown, path: ReadonlyArray<string>, standIn: unknown): unknown =>
  path.length === 0
    ? standIn
    : new Proxy(() => undefined, {
        get: (_, key) => {
          const field: unknown = Reflect.get(planned as object, key)
          return key === path[0] ? replacing(field, path.slice(1), standIn) : field
        }
      })

/** All that a node says, as text. The builders inside it are left out, since they have not run. */
const outlineOf = (ast: Ast): string =>
  JSON.stringify(ast, function (this: Partial<Ast>, key, value: unknown) {
    if (this._tag === "ActionCall" && key === "action") return this.action?.name
    if (this._tag === "FlowCall" && key === "flow") return this.flow?._tag
    // `captured` has these, with each placeholder as plain data.
    if (this.captured !== undefined && ["payload", "value", "error"].includes(key)) return undefined
    return typeof value === "bigint" ? String(value) : value
  })

/**
 * Whether the plan depends on the real value of `field`, which it never places. `build` calls the builder, and takes
 * the way to make the placeholder for a node.
 */
export const decidesPlan = (field: Planned.Reference, build: (make: (node: string) => unknown) => unknown): boolean => {
  const outlineWith = (make: (node: string) => unknown) => {
    try {
      const built = build(make)
      return isNode(built) ? outlineOf(built.ast) : undefined
    } catch {
      return undefined
    }
  }
  const usual = outlineWith(Planned.make)
  const differs = standIns.some((standIn) => {
    const outline = outlineWith((node) =>
      node === field.node ? replacing(Planned.make(node), field.path, standIn) : Planned.make(node)
    )
    return outline !== undefined && outline !== usual
  })
  // A builder that reads a clock or a counter differs by itself, and proves nothing.
  return differs && usual !== undefined && outlineWith(Planned.make) === usual
}
