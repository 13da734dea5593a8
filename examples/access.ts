/** Temporary access: one question approves it, a second picks the level, and a race or a cancel ends it. */
import { Schema } from "effect"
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
  description:
    'Grants database access once it is approved, and revokes it on time, on a cancel or on the signal "hand-back".',
  payload: {
    account: Schema.NonEmptyString.annotate({ title: "Account", examples: ["support@example.com"] }),
    purpose: Schema.NonEmptyString.annotate({ title: "Purpose", examples: ["Find a missing invoice"] }),
    minutes: Schema.Int.annotate({ title: "Minutes", examples: [2] }).check(
      Schema.isBetween({ minimum: 1, maximum: 480 })
    )
  },
  success: Schema.Literals(["refused", "expired", "handed back"]),
  body: ({ account, purpose, minutes }) => {
    const request = `**${account}** asks for ${minutes} min of database access.\n\nPurpose: ${purpose}`

    const lend = Node.steps()
      .step("level", () =>
        HumanTask.action
          .call({
            name: "Choose level",
            kind: "select",
            prompt: `${request}\n\nAt what level?`,
            options: Level.literals
          })
          .pipe(HumanTask.decode(Level))
      )
      // The undo takes the access back if the run is cancelled or fails before its last step.
      .step("grant", ({ level }) => Node.undo(Grant.call({ account, level }), (grant) => Revoke.call({ grant })))
      .step("ending", () =>
        Node.race({
          expired: Node.andThen(Sleep.action.call({ millis: minutes * 60_000 }), Node.succeed("expired")),
          handedBack: Node.andThen(WaitFor.action.call({ name: "hand-back" }), Node.succeed("handed back"))
        })
      )
      .step("revoke", ({ grant }) => Revoke.call({ grant }))
      .return(({ ending }) => ending)

    return Node.steps()
      .step("allowed", () =>
        HumanTask.action.call({
          name: "Approve access",
          kind: "confirm",
          prompt: `${request}\n\nAllow it?`,
          timeoutMs: 86_400_000
        })
      )
      .return(({ allowed }) =>
        Node.when(
          allowed,
          () => lend,
          () => Node.succeed("refused"),
          { label: "Allowed?" }
        )
      )
  }
})

// A grant is a file named by its step's key, so writing or removing it twice does no harm.
export const AccessLayer = Interpreter.layerAll({
  flows: [Access],
  actions: [
    Grant.implement(async (grant, step) => {
      await save("grants", `${step.key}.json`, JSON.stringify(grant))
      return `${step.key}.json`
    }),
    Revoke.implement(({ grant }) => remove("grants", grant))
  ]
})
