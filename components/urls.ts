/** Every address of the console. Nothing else builds one. */
import type { RunQuery } from "../lib/api/client.ts"

type Query = Readonly<Record<string, string | number | boolean | ReadonlyArray<string> | undefined>>

/** A list's items are joined by commas. */
export const queryString = (query: Query): string =>
  new URLSearchParams(
    Object.entries(query).flatMap(([name, value]) => (value === undefined ? [] : [[name, String(value)]]))
  ).toString()

const withQuery = (path: string, query: Query) => [path, queryString(query)].filter(Boolean).join("?")

export const urls = {
  home: () => "/",
  runs: (filter: RunQuery = {}) => withQuery("/runs", filter),
  savedView: (query: string) => withQuery("/runs", Object.fromEntries(new URLSearchParams(query))),
  /** Rounds count from 0 in the API, and from 1 in an address. */
  run: (id: string, { node, round }: { node?: string | undefined; round?: number | undefined } = {}) =>
    withQuery(`/runs/${encodeURIComponent(id)}`, { node, round: round === undefined ? undefined : String(round + 1) }),
  adopt: (id: string) => `/runs/${encodeURIComponent(id)}/adopt`,
  inbox: () => "/inbox",
  task: (id: string) => `/inbox/${encodeURIComponent(id)}`,
  flows: () => "/flows",
  /** `from` is the run whose payload fills the form. */
  start: (flow: string, from?: string) => withQuery("/flows/start", { flow, from }),
  workers: () => "/workers",
  people: () => "/people",
  tokens: () => "/tokens",
  audit: () => "/audit",
  notifications: () => "/notifications",
  account: () => "/account",
  signIn: (next?: string) => withQuery("/sign-in", { next })
}

/** The id in a route's parameter, which Next hands over still encoded. */
export const idFromSegment = (segment: string): string => decodeURIComponent(segment)

/** Where to go after signing in: `next` if it is a page of this console, else the overview. */
export const afterSignIn = (next: string | null, origin: string): string => {
  const target = next !== null && URL.canParse(next, origin) ? new URL(next, origin) : undefined
  return target?.origin === origin ? target.href : urls.home()
}
