/** An OTLP collector on loopback, which reads JSON. */
import { json } from "node:stream/consumers"
import { upstream } from "../../test-support/servers.ts"

const flatten = (attributes) => Object.fromEntries(attributes.map(({ key, value }) => [key, Object.values(value)[0]]))

export const startCollector = async () => {
  const { server, url } = await upstream()
  const requests = []
  server.on("request", async (request, response) => {
    const isExport = request.url === "/v1/traces"
    requests.push({ headers: request.headers, body: isExport ? await json(request) : undefined })
    response.end("{}")
  })
  const batches = () => requests.flatMap(({ body }) => body?.resourceSpans ?? [])
  return {
    url,
    requests,
    env: { OTEL_EXPORTER_OTLP_ENDPOINT: url, OTEL_EXPORTER_OTLP_PROTOCOL: "http/json" },
    resource: () => flatten(batches()[0].resource.attributes),
    spans: () =>
      batches()
        .flatMap(({ scopeSpans }) => scopeSpans.flatMap(({ spans }) => spans))
        .map((span) => ({ ...span, attributes: flatten(span.attributes) }))
  }
}
