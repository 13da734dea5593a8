/** The test for code whose source cannot be read: call the builder with a real value in a placeholder's place. */
import type { AnyNode } from "acorn"
import type { Ast } from "../../../plan/ast.ts"
import { uncaptured } from "../../../plan/callback.ts"
import { isNode } from "../../../plan/Node.ts"
import * as Planned from "../../../plan/Planned.ts"
import { resolve, type Template } from "../../../plan/template.ts"
import { childrenOf, parseFunction } from "./parse.ts"

const literalsIn = (node: AnyNode): ReadonlyArray<unknown> =>
  node.type === "Literal" ? [node.value] : childrenOf(node).flatMap(literalsIn)

/** The values to try: those that any test tells apart, and those that the builder names, as in `Match.when("yes")`. */
const standInsFor = (callback: unknown): ReadonlyArray<unknown> => {
  const body = parseFunction(uncaptured(callback))?.node.body
  return [...new Set([false, undefined, true, ...(body ? literalsIn(body) : [])])].slice(0, 32)
}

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

/** Whether what `callback` builds from `input` depends on the real value of `field`, which the plan never places. */
export const decidesPlan = (field: Planned.Reference, callback: unknown, input: Template): boolean => {
  const outlineWith = (make: (node: string) => unknown) => {
    try {
      const built = (callback as (given: unknown) => unknown)(resolve(input, make))
      return isNode(built) ? outlineOf(built.ast) : undefined
    } catch {
      return undefined
    }
  }
  const usual = outlineWith(Planned.make)
  const differs = standInsFor(callback).some((standIn) => {
    const outline = outlineWith((node) =>
      node === field.node ? replacing(Planned.make(node), field.path, standIn) : Planned.make(node)
    )
    return outline !== undefined && outline !== usual
  })
  // A builder that reads a clock or a counter differs by itself, and proves nothing.
  return differs && usual !== undefined && outlineWith(Planned.make) === usual
}
