/** A real engine and a notifier on one database and test clock, wired as a host wires them. */
import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import * as Logger from "effect/Logger"
import * as Schema from "effect/Schema"
import { makeWorld, operator, type StartOptions } from "../../engine/test-support/world.ts"
import { Flow, HumanTask, Interpreter } from "../../flow/index.ts"
import { Node } from "../../plan/index.ts"
import type { DeliveryRow } from "../../store/outbox/model.ts"
import { makeNotifier } from "../Notifier.ts"
import type { RecipientsOf } from "../recipients.ts"
import { readNotifySettings } from "../settings.ts"

export const origin = "https://flows.example.com"
export const secret = `whsec_${Buffer.alloc(32, 7).toString("base64")}`

export const webhookTo = (url: string) => ({ SIGNALBOX_WEBHOOK_URL: url, SIGNALBOX_WEBHOOK_SECRET: secret })
export const mailTo = (url: string) => ({
  SIGNALBOX_SMTP_URL: url,
  SIGNALBOX_MAIL_FROM: "signalbox@example.com",
  SIGNALBOX_MAIL_OPERATORS: "ops@example.com"
})

const Ask = Flow.make("ask", {
  payload: HumanTask.action.payloadSchema,
  success: Schema.Json,
  error: HumanTask.HumanTaskFailed,
  body: (request) => HumanTask.action.call(request)
})

class Declined extends Schema.TaggedError<Declined>()("Declined", { card: Schema.String }) {}

const Charge = Flow.make("charge", {
  payload: { card: Schema.String },
  error: Declined,
  body: ({ card }) => Node.fail(new Declined({ card }))
})

export const layerFlows = Layer.merge(Interpreter.layer(Ask), Interpreter.layer(Charge))

type Env = Record<string, string>

export const openOffice = async (env: Env, options: StartOptions & { recipientsOf?: RecipientsOf } = {}) => {
  const world = await makeWorld()
  const start = async (variables: Env) => {
    const notifier = await Effect.runPromise(Effect.flatMap(readNotifySettings(variables), makeNotifier))
    const sending = Layer.effectDiscard(notifier.send({ origin, recipientsOf: options.recipientsOf }))
    const code = Layer.merge(layerFlows, Layer.provide(sending, Logger.layer([])))
    const withOutbox = { ...options, outbox: notifier.outbox }
    const engine = await world.start(code, withOutbox)
    return { engine, notifications: await engine.run(notifier.service) }
  }
  const launch = async (flow: string, id: string, payload: Schema.Json) => {
    await office.engine.run(office.engine.control.start({ flow, id, payload }, operator))
    await office.engine.rests(id)
  }
  const rows = () => world.client.delivery.findMany({ where: { state: { not: "split" } }, orderBy: { id: "asc" } })
  const office = {
    world,
    rows,
    ...(await start(env)),
    /** Starts a run that asks a question, and gives the question's id. */
    ask: async (request: object = {}, id = "run") => {
      await launch("ask", id, { name: "q", kind: "confirm", prompt: "Refund 40 EUR?", ...request })
      return (await world.waits(id))[0]!.id
    },
    fail: (id = "run") => launch("charge", id, { card: "4242-4242" }),
    answer: (waitId: number, value: Schema.Json = true) =>
      office.engine.run(office.engine.control.answer(waitId, value, operator)),
    /** The deliveries, once they fit. */
    when: async (fits: (found: Array<DeliveryRow>) => unknown) => {
      let wake = () => {}
      const unwatch = office.notifications.watch(() => wake())
      while (true) {
        const changed = new Promise<void>((resolve) => (wake = resolve))
        const found = await rows()
        if (fits(found)) return (unwatch(), found)
        await changed
      }
    },
    /** The deliveries, once they have these states. */
    reach: (...states: ReadonlyArray<string>): Promise<Array<DeliveryRow>> =>
      office.when((found) => found.map(({ state }) => state).join() === states.join()),
    restart: async (downtime: Parameters<typeof world.advance>[0] = 0, variables = env) => {
      await office.engine.crash()
      await world.advance(downtime)
      Object.assign(office, await start(variables))
    }
  }
  return office
}
