/**
 * The one place where the host and Next's bundle meet. It imports nothing, so the bundle gets no second copy of the
 * engine, of `effect` or of the database driver.
 */

export interface Mounted {
  /** Serves everything under /api. */
  readonly handler: (request: Request) => Promise<Response>
  /** A refusal or a redirect to sign-in, or undefined to let the page through. */
  readonly guardPage: (request: Request) => Promise<Response | undefined>
}

const key = Symbol.for("signalbox/host")

const slot = globalThis as { [key]?: Mounted }

const unavailable = async () =>
  Response.json({ code: "unavailable", message: "Signalbox is not running in this process." }, { status: 503 })

export const mount = (host: Mounted): void => {
  slot[key] = host
}

export const isMounted = (): boolean => slot[key] !== undefined

/** This process's host. Without one, everything is refused. */
export const mounted = (): Mounted => slot[key] ?? { handler: unavailable, guardPage: unavailable }
