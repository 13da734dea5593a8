/** Effect's cluster workflows, with a single runner and SQL storage. */
import * as NodeCrypto from "@effect/platform-node/NodeCrypto"
import * as PgClient from "@effect/sql-pg/PgClient"
import * as SqliteClient from "@effect/sql-sqlite-node/SqliteClient"
import { ClusterWorkflowEngine, SingleRunner } from "effect/cluster"
import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import * as ManagedRuntime from "effect/ManagedRuntime"
import * as Option from "effect/Option"
import * as Redacted from "effect/Redacted"
import * as Schema from "effect/Schema"
import type { SqlClient } from "effect/sql"
import { Activity, DurableDeferred, Workflow } from "effect/workflow"
import { setTimeout as sleep } from "node:timers/promises"
import { compete, order } from "../speed/trial/order.ts"
import { Arrivals } from "./Arrivals.ts"
import { numbers } from "./steps.ts"

const define = <const Name extends string>(name: Name) =>
  Workflow.make(name, {
    payload: { id: Schema.String, count: Schema.Number },
    success: Schema.Number,
    idempotencyKey: ({ id }) => id
  })

const [Chain, Fan, Wait] = [define("chain"), define("fan"), define("wait")]
const Go = DurableDeferred.make("go", { success: Schema.Number })
const Numbered = Schema.Struct({ i: Schema.Number })

const step = (i: number) => Activity.make({ name: `s${i}`, success: Numbered, execute: Effect.succeed({ i }) })
const steps = (count: number, concurrency: 1 | "unbounded") =>
  Effect.map(Effect.forEach(numbers(count), step, { concurrency }), (values) => values.length)

const storage: Layer.Layer<SqlClient.SqlClient, unknown> = order.database.startsWith("file:")
  ? SqliteClient.layer({ filename: order.database.slice("file:".length) })
  : PgClient.layer({ url: Redacted.make(order.database) })

const arrivals = new Arrivals()

const { runPromise: run } = ManagedRuntime.make(
  Layer.mergeAll(
    Chain.toLayer(({ count }) => steps(count, 1)),
    Fan.toLayer(({ count }) => steps(count, "unbounded")),
    Wait.toLayer(({ id }) => {
      arrivals.arrive(id)
      return DurableDeferred.await(Go)
    })
  ).pipe(
    Layer.provideMerge(ClusterWorkflowEngine.layer),
    Layer.provide(SingleRunner.layer()),
    Layer.provide([NodeCrypto.layerDigest, storage])
  )
)

/** `execute` backs off from 200 ms on a suspended run. Looking every millisecond times the engine and not that pause. */
const resultOf = async (executionId: string) => {
  for (; ; await sleep(1)) {
    const result = Option.getOrUndefined(await run(Wait.poll(executionId)))
    if (result?._tag === "Complete") return run(result.exit)
  }
}

await compete({
  chain: (count) => run(Chain.execute({ id: crypto.randomUUID(), count })),
  fan: (count) => run(Fan.execute({ id: crypto.randomUUID(), count })),
  async park() {
    arrivals.expectOne()
    const executionId = await run(Wait.execute({ id: crypto.randomUUID(), count: 0 }, { discard: true }))
    const token = DurableDeferred.tokenFromExecutionId(Go, { workflow: Wait, executionId })
    return () => run(DurableDeferred.succeed(Go, { token, value: 1 })).then(() => resultOf(executionId))
  },
  settled: () => arrivals.complete()
})
