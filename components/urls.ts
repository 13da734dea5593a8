/** Every address of the console. Nothing else builds one. */

const withQuery = (path: string, query: Record<string, string | undefined>) => {
  const entries = Object.entries(query).filter((entry): entry is [string, string] => entry[1] !== undefined)
  return entries.length === 0 ? path : `${path}?${new URLSearchParams(entries).toString()}`
}

export const urls = {
  runs: (filter: { flow?: string; status?: string } = {}) => withQuery("/runs", filter),
  run: (id: string, view: { node?: string | undefined } = {}) => withQuery(`/runs/${encodeURIComponent(id)}`, view),
  inbox: () => "/inbox",
  task: (id: string) => `/inbox/${encodeURIComponent(id)}`,
  flows: () => "/flows",
  start: (flow: string) => withQuery("/flows/start", { flow }),
  account: () => "/account",
  signIn: (next?: string) => withQuery("/sign-in", { next })
}

/** The id in a route's parameter, which Next hands over still encoded. */
export const idFromSegment = (segment: string): string => decodeURIComponent(segment)

/** Where to go after signing in: `next` if it is a page of this console, else the run list. */
export const afterSignIn = (next: string | null, origin: string): string => {
  const target = next !== null && URL.canParse(next, origin) ? new URL(next, origin) : undefined
  return target?.origin === origin ? target.href : urls.runs()
}
