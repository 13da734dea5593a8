import { once } from "node:events"
import { createServer } from "node:http"
import { text } from "node:stream/consumers"
import { expect, onTestFinished, test } from "vitest"
import { forwardTo } from "./forward.ts"

test("only Signalbox's cookies pass, either way, and an app's trailing slash is followed", async () => {
  const app = createServer(async (request, response) => {
    const seen = { url: request.url, cookie: request.headers.cookie, body: await text(request) }
    if (!request.url.includes("/?")) return response.writeHead(308, { location: request.url.replace("?", "/?") }).end()
    response.writeHead(200, { "set-cookie": ["shop=guest", "signalbox-1.session=new"] }).end(JSON.stringify(seen))
  })
  await once(app.listen(0, "127.0.0.1"), "listening")
  onTestFinished(() => void app.close())

  const headers = { cookie: "shop=ada; signalbox-1.session=old", "content-length": "2" }
  const request = new Request("http://console.invalid/api/v1/runs?a=b", { method: "POST", body: "{}", headers })
  const reply = await forwardTo(`http://127.0.0.1:${app.address().port}/sb`, "a key")(request)
  expect(await reply.json()).toEqual({ url: "/sb/api/v1/runs/?a=b", cookie: "signalbox-1.session=old", body: "{}" })
  expect(reply.headers.getSetCookie()).toEqual(["signalbox-1.session=new"])
})
