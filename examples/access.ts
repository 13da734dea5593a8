/** Temporary access: one question approves it, a second picks the level, and a race ends it. */
import { Effect, Layer, Schema } from "effect"
import { Action, Flow, HumanTask, Interpreter, Sleep, WaitFor } from "signalbox"
import { Node } from "signalbox/plan"
import { remove, save } from "./books.ts"

const Level = Schema.Literals(["Read only", "Read and write", "Administrator"])

const Grant = Action.make("access/grant", {
  payload: { account: Schema.String, level: Level },
  success: Schema.String,
  tier: "irreversible",
  idempotencyKey: ({ account }) => account
})

const Revoke = Action.make("access/revoke", {
  payload: { grant: Schema.String },
  tier: "irreversible",
  idempotencyKey: ({ grant }) => grant
})

export const Access = Flow.make("access", {
  description: 'Grants database access once it is approved, and revokes it on time or on the signal "hand-back".',
  payload: {
    account: Schema.NonEmptyString.annotate({ title: "Account", examples: ["support@example.com"] }),
    purpose: Schema.NonEmptyString.annotate({ title: "Purpose", examples: ["Find a missing invoice"] }),
    minutes: Schema.Int.annotate({ title: "Minutes", examples: [2] }).check(
      Schema.isBetween({ minimum: 1, maximum: 480 })
    )
  },
  success: Schema.Literals(["refused", "expired", "handed back"]),
  error: Schema.Union([HumanTask.HumanTaskFailed, Sleep.SleepRequestInvalid, WaitFor.WaitForRequestInvalid]),
  body: ({ account, purpose, minutes }) => {
    const request = `**${account}** asks for ${minutes} min of database access.\n\nPurpose: ${purpose}`

    const approve = HumanTask.action.call({
      name: "Approve access",
      kind: "confirm",
      prompt: `${request}\n\nAllow it?`,
      timeoutMs: 86_400_000
    })

    const grant = HumanTask.action
      .call({ name: "Choose level", kind: "select", prompt: `${request}\n\nAt what level?`, options: Level.literals })
      .pipe(
        HumanTask.decode(Level),
        Node.bindPlanned((level) => Grant.call({ account, level }))
      )

    const ending = Node.race({
      expired: Node.andThen(Sleep.action.call({ millis: minutes * 60_000 }), Node.succeed("expired" as const)),
      handedBack: Node.andThen(WaitFor.action.call({ name: "hand-back" }), Node.succeed("handed back" as const))
    })

    return Node.branch(approve, {
      if: (answer) => answer === true,
      then: () =>
        Node.bindPlanned(grant, (id) =>
          Node.bindPlanned(ending, (how) => Node.andThen(Revoke.call({ grant: id }), Node.succeed(how)))
        ),
      else: () => Node.succeed("refused" as const)
    })
  }
})

// A grant is a file named by its invocation key, so writing or removing it twice does no harm.
const actions: Layer.Layer<Flow.Requirements<typeof Access>> = Layer.mergeAll(
  Grant.toLayer(
    Effect.fnUntraced(function* (grant) {
      const id = `${yield* Action.CurrentInvocationKey}.json`
      yield* save("grants", id, JSON.stringify(grant))
      return id
    })
  ),
  Revoke.toLayer(({ grant }) => remove("grants", grant))
)

export const AccessLayer = Layer.merge(actions, Interpreter.layer(Access))
