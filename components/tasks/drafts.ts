/** Answers that were begun and not sent, kept in this browser for each person and task. */

const prefix = "signalbox-draft:"

type Part = "answer" | "comment"

/** A browser may forbid storage or have none left. The form then works, but keeps no draft. */
const withStorage = <A>(use: (storage: Storage) => A): A | undefined => {
  try {
    return use(localStorage)
  } catch {
    return undefined
  }
}

const forgetUnder = (start: string) =>
  withStorage((storage) => {
    for (const key of Object.keys(storage)) if (key.startsWith(start)) storage.removeItem(key)
  })

export const draftsOf = (person: string, taskId: string) => {
  const start = prefix + JSON.stringify([person, taskId])
  return {
    read: (part: Part) => withStorage((storage) => storage.getItem(start + part)) ?? undefined,
    write: (part: Part, text: string) => withStorage((storage) => storage.setItem(start + part, text)),
    forget: () => forgetUnder(start)
  }
}

export type Drafts = ReturnType<typeof draftsOf>

export const forgetAllDrafts = () => forgetUnder(prefix)
