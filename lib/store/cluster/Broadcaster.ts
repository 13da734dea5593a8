/**
 * Tells other processes what a commit did. NOTIFY inside a transaction makes all commits take turns, so this follows
 * the commit, and may be lost. It only says where to look: everything in it is found by polling too.
 */
import { setTimeout } from "node:timers/promises"
import type { PgBoss } from "pg-boss"
import type { News } from "../write/changes.ts"

const flags = ["hasOffers", "hasSuspects", "hasNotices", "hasNewFleet", "hasItems", "isPartial"] as const

/** One that `isPartial` follows some that were lost. */
export type Broadcast = { readonly [Flag in (typeof flags)[number]]?: true } & {
  readonly changed: ReadonlyArray<number>
}

/** A payload holds 8,000 bytes. */
const runsAtOnce = 400
/** Under load, commits that come within this share a broadcast. */
const gapMillis = 20

export class Broadcaster {
  readonly #changed = new Set<number>()
  readonly #flags = new Set<(typeof flags)[number]>()
  #sending: Promise<void> | undefined
  #stopListening: (() => Promise<void>) | undefined

  constructor(
    readonly boss: PgBoss,
    readonly channel: string,
    readonly owner: string,
    readonly isAlone: () => boolean
  ) {}

  /** `hear` also gets a partial broadcast whenever the connection has been made anew. */
  async listen(hear: (broadcast: Broadcast) => void): Promise<void> {
    const onPayload = (payload: string) => {
      if (payload.startsWith(this.owner)) return
      const [, named = "", numbers = ""] = payload.split(" ")
      const set = flags.filter((flag) => named.split(",").includes(flag)).map((flag) => [flag, true] as const)
      hear({
        ...Object.fromEntries(set),
        changed: numbers
          .split(",")
          .map(Number)
          .filter((no) => Number.isSafeInteger(no) && no > 0)
      })
    }
    const handle = await this.boss.getDb().listen!(this.channel, onPayload, () =>
      hear({ changed: [], isPartial: true })
    )
    this.#stopListening = () => handle.close()
  }

  post(
    news: Partial<Pick<News, "changed" | "queues" | "hasOffers" | "hasSuspects" | "hasNotices" | "hasNewFleet">>
  ): void {
    const said: Partial<Record<(typeof flags)[number], boolean>> = { ...news, hasItems: Boolean(news.queues?.size) }
    for (const flag of flags) if (said[flag]) this.#flags.add(flag)
    // A newcomer may be listening already. It is told to look for itself, once it has been noticed.
    if (this.isAlone() && !news.hasNewFleet) {
      if (news.changed?.size) this.#flags.add("isPartial")
      return
    }
    for (const runNo of news.changed ?? []) this.#changed.add(runNo)
    if (this.#hasNews) this.#sending ??= this.#sendAll()
  }

  async close(): Promise<void> {
    await this.#sending
    await this.#stopListening?.()
  }

  get #hasNews(): boolean {
    return this.#changed.size + this.#flags.size > 0
  }

  async #sendAll(): Promise<void> {
    try {
      while (this.#hasNews) {
        await this.#send()
        await setTimeout(gapMillis)
      }
    } catch {
      this.#flags.add("isPartial")
    }
    this.#sending = undefined
  }

  #send(): Promise<unknown> {
    const [changed, head] = [[...this.#changed], `${this.owner} ${[...this.#flags].join(",")} `]
    this.#changed.clear()
    this.#flags.clear()
    const payloads = Array.from(
      { length: Math.ceil(changed.length / runsAtOnce) || 1 },
      (_, part) => head + changed.slice(part * runsAtOnce, (part + 1) * runsAtOnce).join(",")
    )
    return this.boss.getDb().executeSql("SELECT pg_notify($1, p) FROM unnest($2::text[]) p", [this.channel, payloads])
  }
}
