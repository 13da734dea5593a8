import { mounted } from "./lib/host/mount.ts"

/** Stands before every page and file. */
export const proxy = (request: Request) => mounted().guardPage(request)

// The API guards itself, and Next would hold each request body in memory for a proxy.
export const config = { matcher: "/((?!api/).*)" }
