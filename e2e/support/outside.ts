import { once } from "node:events"
import { createServer } from "node:http"
import type { AddressInfo } from "node:net"

/** A chat webhook that refuses until it is mended, and the first page of an identity provider, both on loopback. */
export const startOutside = async () => {
  let hookStatus = 403
  const server = createServer((request, response) => {
    request.resume()
    if (request.url === "/hook") return void response.writeHead(hookStatus).end()
    if (request.url !== "/.well-known/openid-configuration") return void response.end("The provider's page")
    const endpoints = { authorization_endpoint: `${origin}/authorize`, token_endpoint: `${origin}/token` }
    response.setHeader("content-type", "application/json")
    const signing = { jwks_uri: `${origin}/keys`, id_token_signing_alg_values_supported: ["RS256"] }
    response.end(JSON.stringify({ issuer: origin, ...endpoints, ...signing }))
  })
  await once(server.listen(0, "127.0.0.1").unref(), "listening")
  const origin: string = `http://127.0.0.1:${(server.address() as AddressInfo).port}`
  return {
    origin,
    settings: {
      SIGNALBOX_SLACK_URL: `${origin}/hook`,
      SIGNALBOX_OIDC_ISSUER: origin,
      SIGNALBOX_OIDC_CLIENT_ID: "signalbox",
      SIGNALBOX_OIDC_CLIENT_SECRET: "only for this test",
      SIGNALBOX_OIDC_NAME: "Example ID"
    },
    mendHook: () => void (hookStatus = 200),
    close: () => server.close()
  }
}
