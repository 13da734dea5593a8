/** The app's `basePath`, which Next takes off a URL before a route sees it. */

let configured: string | undefined

export const noteBasePath = (path: string | undefined): void => {
  configured = path
}

/** A standalone server does not load next.config, and has what it said in a variable. */
export const basePath = (): string =>
  configured ?? JSON.parse(process.env.__NEXT_PRIVATE_STANDALONE_CONFIG ?? "{}").basePath ?? ""
