/** People who have been invited and have signed in, and questions to put to them. */
import { expect } from "vitest"
import { cookieOf } from "./serve.ts"

export const password = "correct horse battery"

export const tokenOf = (link) => new URL(link).searchParams.get("token")

export const accept = (box, link, chosen = password) =>
  box.post("/api/auth/invitation", JSON.stringify({ token: tokenOf(link), password: chosen }), {})

export const signIn = (box, email, given = password, headers = {}) =>
  box.post("/api/auth/sign-in", JSON.stringify({ email, password: given }), headers)

/** A client for `<name>@example.com`, with their `id`, `email` and the `headers` of their session. */
export const join = async (box, name, role, groups = []) => {
  const { person, link } = await box.api.invite({ email: `${name}@example.com`, role, groups })
  const headers = cookieOf(await accept(box, link))
  return { ...box.client(headers), id: person.id, email: person.email, headers }
}

/** A client for a new token of `maker`'s. */
export const tokenFor = async (box, maker, request) => {
  const { token, secret } = await maker.createToken(request)
  const headers = { authorization: `Bearer ${secret}` }
  return { ...box.client(headers), id: token.id, secret, headers }
}

/** Starts a run that asks a question, and gives its task as the admin token sees it. */
export const ask = async (box, request = {}, starter = box.api, id?) => {
  const started = await starter.startRun({ flow: "Ask", payload: { request }, id })
  return box.api.getTask((await box.reaches(started.id, "suspended")).waits[0].taskId)
}

export const idsOf = async (page) => (await page).items.map(({ id }) => id)

/** Opens the event stream. Gives a way to read the next change, which is undefined once the stream has ended. */
export const listen = async (box, headers) => {
  const reply = await box.send("/api/v1/events", { headers })
  expect(reply.headers.get("content-type")).toBe("text/event-stream")
  const reader = reply.body.pipeThrough(new TextDecoderStream()).getReader()
  expect((await reader.read()).value).toMatch(/^:/)
  return async () => {
    for (;;) {
      const { done, value } = await reader.read()
      if (done) return undefined
      if (value.startsWith("data: ")) return JSON.parse(value.slice("data: ".length))
    }
  }
}
