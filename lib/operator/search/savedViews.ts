/** The lists of runs that each person has named. Nobody sees another's. */
import * as Effect from "effect/Effect"
import type { Principal } from "../../auth/Principal.ts"
import { Refusal } from "../../engine/values/refusals.ts"
import { findViews, putView, removeView } from "../../store/queries/views.ts"
import { authorise } from "../access/permissions.ts"
import { rowNumber } from "../paging.ts"

const mostViews = 100

interface View {
  readonly name: string
  readonly query: string
}

const ownerOf = ({ session, name }: Principal) => (session ? `user:${session.userId}` : `token:${name}`)
const show = ({ id, name, query }: View & { id: number }) => ({ id: String(id), name, query })

export const listViews = Effect.fnUntraced(function* (principal: Principal) {
  yield* authorise(principal, "read runs")
  return { items: (yield* findViews(ownerOf(principal))).map(show) }
})

export const saveView = Effect.fnUntraced(function* (principal: Principal, view: View) {
  yield* authorise(principal, "read runs")
  const name = view.name.trim()
  if (name === "" || /[\p{Cc}\p{Cs}]/u.test(name + view.query)) {
    const message = "A view needs a name, and can hold no control characters."
    return yield* new Refusal({ kind: "invalid", code: "invalid_view", message })
  }
  const saved = yield* putView({ owner: ownerOf(principal), name, query: view.query }, mostViews)
  if (saved) return show(saved)
  const message = `You have ${mostViews} saved views. Delete one first.`
  return yield* new Refusal({ kind: "conflict", code: "too_many_views", message })
})

export const deleteView = Effect.fnUntraced(function* (principal: Principal, id: string) {
  yield* authorise(principal, "read runs")
  if (yield* removeView(ownerOf(principal), rowNumber(id) ?? 0)) return
  yield* new Refusal({ kind: "not_found", code: "view_not_found", message: "You have no view with this id." })
})
