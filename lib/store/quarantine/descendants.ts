/** Reads the runs below a run, at any depth, with what holds each of them. */
import { isPostgres } from "../database/dialect.ts"
import { fixed, isAmong, listed, prepared, type Sql, type Truth, unindexed } from "../sql/index.ts"
import { ended } from "../status/index.ts"
import { locking } from "../write/locks.ts"

export interface Descendant {
  readonly no: number
  readonly id: string
  readonly flow: string
  readonly parentNo: number
  /** It has not ended, and is not being cancelled. */
  readonly isOpen: Truth
  /** The `detail` of its `ancestor` cause, if it has one. */
  readonly ancestorHold: string | null
  readonly hasOperatorHold: Truth
  /** It has some cause of quarantine other than `ancestor`. */
  readonly hasOwnCause: Truth
}

const lockStatement = prepared`${locking(fixed`"parentNo" ${isAmong(listed)} AND ${unindexed}"status" NOT IN ${ended}`)}`

const causeOfChild = (condition: string) => `FROM "Quarantine" q WHERE q."runNo" = c."no" AND q."cause" ${condition}`

const childrenStatement = prepared`
  SELECT c."no", c."id", c."flow", c."parentNo", c."status" NOT IN ${ended} AND c."cancelRequestedAt" IS NULL AS "isOpen",
    (SELECT q."detail" ${causeOfChild("= 'ancestor'")}) AS "ancestorHold",
    EXISTS (SELECT 1 ${causeOfChild("= 'operator'")}) AS "hasOperatorHold",
    EXISTS (SELECT 1 ${causeOfChild("<> 'ancestor'")}) AS "hasOwnCause"
  FROM "Run" c WHERE c."parentNo" ${isAmong(listed)}
    AND (${unindexed}c."status" NOT IN ${ended} OR EXISTS (SELECT 1 FROM "Run" g WHERE g."parentNo" = c."no"))
  ORDER BY c."no"`

/**
 * Parents come before their children. A run that has ended is listed only if it has children.
 * With `lock`, each generation is locked before the next is read. A child is admitted only under its parent's lock, so
 * none is missed. The caller must have locked the root.
 */
export const findDescendants = async (sql: Sql, rootNo: number, { lock = false } = {}): Promise<Array<Descendant>> => {
  const generations: Array<Array<Descendant>> = []
  for (let parents = [rootNo]; parents.length > 0;) {
    if (lock && isPostgres(sql)) await lockStatement.query(sql, parents)
    const children = await childrenStatement.query<Descendant>(sql, parents)
    generations.push(children)
    parents = children.map(({ no }) => no)
  }
  return generations.flat()
}
