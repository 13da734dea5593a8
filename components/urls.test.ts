import { expect, test } from "vitest"
import { afterSignIn, idFromSegment, urls } from "./urls.ts"

const origin = "http://127.0.0.1:3000"

test.each(["eu/7 #?é", "a/b", "a%2Fb", "100%"])("the run id %s survives its address", (id) => {
  const { pathname, search, hash } = new URL(urls.run(id), origin)
  const [, , segment, ...rest] = pathname.split("/")
  expect([idFromSegment(segment), rest, search, hash]).toEqual([id, [], "", ""])
})

test("signing in leads back to the page that was asked for", () => {
  expect(afterSignIn("/runs/a%2Fb?node=root", origin)).toBe(`${origin}/runs/a%2Fb?node=root`)
})

test.each([null, "https://example.com/", "//example.com", "/\\example.com", "javascript:alert(1)", "http://"])(
  "signing in does not lead to %s",
  (next) => expect(afterSignIn(next, origin)).toBe("/")
)
