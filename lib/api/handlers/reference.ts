/** The API's description of itself: the OpenAPI document, and a page that shows it. */
import * as Effect from "effect/Effect"
import * as HttpApi from "effect/http-api/HttpApi"
import * as HttpApiScalar from "effect/http-api/HttpApiScalar"
import * as OpenApi from "effect/http-api/OpenApi"
import * as HttpRouter from "effect/http/HttpRouter"
import * as HttpServerResponse from "effect/http/HttpServerResponse"
import { Api, referencePath } from "../definition/index.ts"
import { type Operation, summaries } from "./summaries.ts"

const description = `Send \`Authorization: Bearer\` with an API token, or the console's session cookie. A request that you send from this
page is real, and is made as you.

Times are milliseconds since the Unix epoch, and a field that does not apply is absent. Every error is
\`{code, message}\`. In a list, pass \`nextCursor\` as \`cursor\` until it is null.`

export const describeApi = (cookieName: string) => {
  const document = OpenApi.fromApi(Api)
  const securitySchemes = {
    bearer: { type: "http", scheme: "bearer" },
    session: { type: "apiKey", in: "cookie", name: cookieName }
  }
  const security = [{ bearer: [] }, { session: [] }]
  for (const operation of Object.values(document.paths).flatMap((path) =>
    [path.get, path.post, path.delete].flatMap((each) => each ?? [])
  )) {
    const [summary, description] = summaries[operation.operationId as Operation]
    Object.assign(operation, { summary, description, security: "x-open" in operation ? [] : security })
  }
  return HttpServerResponse.jsonUnsafe({
    ...document,
    info: { ...document.info, description },
    servers: [{ url: "/" }],
    security,
    components: { ...document.components, securitySchemes }
  })
}

/** Scalar ships inside `effect`. By default it fetches fonts, reports use and offers its makers' services. */
const scalar = {
  // In place of the document that Effect puts in the page. It is relative, so it holds wherever the API is mounted.
  sources: [{ url: "openapi.json", content: null }],
  withDefaultFonts: false,
  telemetry: false,
  agent: { disabled: true },
  mcp: { disabled: true },
  showDeveloperTools: "never",
  hideClientButton: true,
  favicon: "data:,"
}

/** Whatever a later Scalar may try, the browser lets it reach nothing but this server. */
const policy =
  "default-src 'none'; connect-src 'self'; img-src data:; script-src 'unsafe-inline'; style-src 'unsafe-inline'"

/** Made when it is first asked for, since Scalar is 5 MB of text. */
export const referencePage = Effect.promise(async () => {
  const empty = HttpApi.make("signalbox").annotate(OpenApi.Title, "API reference · Signalbox")
  const layer = HttpApiScalar.layer(empty, { path: referencePath, scalar })
  const { handler, dispose } = HttpRouter.toWebHandler(layer, { disableLogger: true })
  const html = await (await handler(new Request(`http://page.invalid${referencePath}`))).text().finally(dispose)
  // In the page, because Next puts the console's own policy in the header.
  const guard = `<meta http-equiv="Content-Security-Policy" content="${policy}" />`
  const page = html.replace("<html>", `<html lang="en">`).replace("<head>", `<head>${guard}`)
  return HttpServerResponse.setHeader(HttpServerResponse.html(page), "x-frame-options", "DENY")
})
