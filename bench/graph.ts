/** npm run bench:graph: how long a run of 10,000 nodes takes to open beside one of 100, and how smoothly it pans. */
import { chromium, type Page } from "@playwright/test"
import { cpus, loadavg } from "node:os"
import { join } from "node:path"
import { setTimeout } from "node:timers/promises"
import { urls } from "../components/urls.ts"
import { Server } from "../e2e/support/Server.ts"
import { findChromium } from "../scripts/support/chromium.js"
import { percentile } from "./speed/trial/measure.ts"

const sizes = [100, 10_000] as const
const samples = 7
const allowedRatio = 3

const finishedRun = async ({ api }: Server, flow: string, nodes: number) => {
  const { id } = await api.startRun({ flow, payload: { nodes } })
  while ((await api.poll(id)).answer !== "Complete") await setTimeout(100)
  const recorded = (await api.loadGraph(id)).nodes.length
  const { status } = await api.getRunBrief(id)
  if (recorded !== nodes || status !== "completed") throw new Error(`${flow} is ${status} with ${recorded} nodes`)
  return id
}

/** From the start of a page load to the frame after the one that draws the first card. */
const timeToOpen = async (page: Page, id: string) => {
  await page.goto("about:blank")
  await page.goto(urls.run(id), { waitUntil: "commit" })
  return page.evaluate(async () => {
    while (!document.querySelector(".react-flow__node button")) await new Promise(requestAnimationFrame)
    await new Promise(requestAnimationFrame)
    return performance.now()
  })
}

/** Drags the graph by 12 px on each of 120 frames, up and then back, and gives the time between frames. */
const frameTimes = (page: Page) =>
  page.locator(".react-flow__pane").evaluate(async (pane) => {
    const { x, y } = pane.getBoundingClientRect()
    const viewport = pane.querySelector<HTMLElement>(".react-flow__viewport")!
    const before = viewport.style.transform
    const mouse = (type: string, rise: number) =>
      pane.dispatchEvent(new MouseEvent(type, { bubbles: true, view: window, clientX: x + 99, clientY: y + 99 - rise }))
    const times = []
    mouse("mousedown", 0)
    for (let frame = 0, last = await new Promise(requestAnimationFrame); frame < 120; frame++) {
      mouse("mousemove", 12 * Math.min(frame, 140 - frame))
      const now = await new Promise(requestAnimationFrame)
      times.push(now - last)
      last = now
    }
    mouse("mouseup", 0)
    if (viewport.style.transform === before) throw new Error("The graph did not move")
    return times
  })

/** The time between frames depends on what else the machine does. The page's own CPU time hardly does. */
const reportPanning = async (page: Page, what: string) => {
  const session = await page.context().newCDPSession(page)
  await session.send("Performance.enable", { timeDomain: "threadTicks" })
  const cpuMs = async () =>
    1000 * (await session.send("Performance.getMetrics")).metrics.find(({ name }) => name === "TaskDuration")!.value
  const before = await cpuMs()
  const times = await frameTimes(page)
  const cpu = ((await cpuMs()) - before) / times.length
  await session.detach()
  const [median, high, worst] = [50, 95, 100].map((rank) => percentile(times, rank).toFixed(1))
  console.log(
    `  Panning ${what}: frames of ${median} ms (95th percentile ${high}, worst ${worst}), ${cpu.toFixed(1)} ms of CPU each`
  )
}

const server = new Server()
const browser = await chromium.launch({ executablePath: await findChromium(), args: ["--disable-gpu"] })
try {
  await server.start(join(import.meta.dirname, "graphFlows.ts"))
  const page = await browser.newPage({ baseURL: server.origin, viewport: { width: 1360, height: 900 } })
  await page.goto(await server.link())
  console.log(`${cpus().length} cores, load ${loadavg()[0]!.toFixed(1)}, Chromium ${browser.version()}`)

  for (const [flow, title] of [
    ["wide", "One wide group"],
    ["long", "A long plan with nothing folded"]
  ] as const) {
    const ids = [await finishedRun(server, flow, sizes[0]), await finishedRun(server, flow, sizes[1])]
    const times = ids.map((): Array<number> => [])
    // The sizes take turns, so that a change in the machine's load falls on both.
    for (let sample = 0; sample < samples; sample++) {
      for (const [index, id] of ids.entries()) times[index]!.push(await timeToOpen(page, id))
    }
    const [small = 0, large = 0] = times.map((values) => percentile(values, 50))
    console.log(`${title}
  Time to open, median of ${samples}: ${small.toFixed(0)} ms for 100 nodes, ${large.toFixed(0)} ms for 10,000 (${(large / small).toFixed(2)} times)`)
    if (large > allowedRatio * small) process.exitCode = 1

    for (const [index, id] of ids.entries()) {
      await timeToOpen(page, id)
      if (flow === "wide") await page.getByRole("button", { name: /Show all/ }).click()
      await reportPanning(page, `${sizes[index]!.toLocaleString("en")} nodes`)
    }
    await page.getByRole("switch", { name: "Every node" }).click()
    await reportPanning(page, "10,000 with every node and edge")
  }
} finally {
  await browser.close()
  await server.dispose()
}
