/** A small OpenID Connect provider on loopback, which signs in whoever a test says. */
import { createHash, generateKeyPairSync, randomUUID, sign } from "node:crypto"
import { once } from "node:events"
import { createServer } from "node:http"
import { text } from "node:stream/consumers"
import { onTestFinished } from "vitest"

export const client = { id: "signalbox", secret: "a-client-secret" }

const encode = (value) => Buffer.from(JSON.stringify(value)).toString("base64url")

export const startProvider = async () => {
  const { publicKey, privateKey } = generateKeyPairSync("ec", { namedCurve: "P-256" })
  const grants = new Map()

  const redeem = (form) => {
    const grant = grants.get(form.get("code"))
    grants.delete(form.get("code"))
    const challenge = createHash("sha256")
      .update(form.get("code_verifier") ?? "")
      .digest("base64url")
    if (grant?.challenge !== challenge || form.get("client_secret") !== client.secret) return undefined
    const signed = `${encode({ alg: "ES256", kid: "one" })}.${encode(grant.claims)}`
    const signature = sign("sha256", Buffer.from(signed), { key: privateKey, dsaEncoding: "ieee-p1363" })
    return {
      token_type: "Bearer",
      access_token: "an-access-token",
      id_token: `${signed}.${signature.toString("base64url")}`
    }
  }

  const routes = {
    "/.well-known/openid-configuration": () => ({
      issuer,
      authorization_endpoint: `${issuer}/authorize`,
      token_endpoint: `${issuer}/token`,
      jwks_uri: `${issuer}/keys`,
      id_token_signing_alg_values_supported: ["ES256"]
    }),
    "/keys": () => ({ keys: [{ ...publicKey.export({ format: "jwk" }), kid: "one", alg: "ES256" }] }),
    "/token": redeem
  }
  const server = createServer(async (request, response) => {
    const reply = provider.isUp ? routes[request.url]?.(new URLSearchParams(await text(request))) : undefined
    response.writeHead(reply ? 200 : 400, { "content-type": "application/json" }).end(JSON.stringify(reply ?? {}))
  })
  await once(server.listen(0, "127.0.0.1"), "listening")
  onTestFinished(() => server.close().closeAllConnections())
  const issuer = `http://127.0.0.1:${server.address().port}`

  const provider = {
    issuer,
    isUp: true,
    /** Plays the person at the provider's page. Gives the address that their browser is sent back to. */
    authorise: (location, person) => {
      const asked = Object.fromEntries(new URL(location).searchParams)
      const [code, iat] = [randomUUID(), Math.floor(Date.now() / 1000)]
      const claims = { iss: issuer, aud: asked.client_id, iat, exp: iat + 60, nonce: asked.nonce, sub: person.email }
      grants.set(code, { challenge: asked.code_challenge, claims: { ...claims, email_verified: true, ...person } })
      return `${asked.redirect_uri}?${new URLSearchParams({ code, state: asked.state }).toString()}`
    }
  }
  return provider
}
