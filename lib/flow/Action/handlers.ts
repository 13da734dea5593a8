/** Turns the function that an author gives to `implement` or `toLayer` into an action's body. */
import type * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import { constVoid, identity } from "effect/Function"
import * as Predicate from "effect/Predicate"
import * as Schema from "effect/Schema"
import type { ActionCallee } from "../../plan/ast.ts"
import { encodeJson, revive } from "../codec.ts"
import type { FlowInstance } from "../FlowRuntime/instance.ts"
import { InfraInterrupt } from "./errors.ts"
import { makeStep, type Step } from "./Step.ts"
import { threw } from "./thrown.ts"

type Declaration = Pick<ActionCallee, "name" | "tier" | "successSchema" | "errorSchema">
type Body = Effect.Effect<unknown, unknown, unknown>

const requireFunction = (name: string, method: string, given: unknown) => {
  if (typeof given !== "function") throw new TypeError(`${method} of the action "${name}" takes a function`)
}

const notAnEffect = (name: string) =>
  new TypeError(
    `toLayer of the action "${name}" takes a function that gives an Effect. ` +
      "For an async or a plain function, use implement in place of toLayer."
  )

export const effectHandler = <Handler>(name: string, handler: Handler): Handler => {
  requireFunction(name, "toLayer", handler)
  if (Object.prototype.toString.call(handler) === "[object AsyncFunction]") throw notAnEffect(name)
  return handler
}

/** Only a call shows that a function without the word `async` gives a promise. */
export const requireEffect = (name: string, given: unknown): Body => {
  if (Effect.isEffect(given)) return given
  // Nobody awaits it, and a rejection would end the process.
  if (Predicate.isPromiseLike(given)) given.then(constVoid, constVoid)
  return Effect.die(notAnEffect(name))
}

/** A network error has a `code` and a `message`, and must not pass for a declared struct of such fields. */
const isDeclared = (schema: Schema.Top, error: unknown): boolean => {
  const fits = Schema.is(schema)
  if (!fits(error)) return false
  if (!(error instanceof Error) || "_tag" in error) return true
  return !fits({ ...Object.fromEntries(Object.entries(error)), name: error.name, message: error.message })
}

const declaredOr = ({ name, errorSchema }: Declaration, thrown: unknown, orElse: (thrown: unknown) => Body): Body => {
  if (thrown instanceof InfraInterrupt) return Effect.fail(thrown)
  if (Schema.isSchema(thrown)) {
    return Effect.die(
      new TypeError(`The action "${name}" threw an error's class. Write throw new, and not only throw.`)
    )
  }
  // A plain object with a declared error's tag and fields counts as that error.
  const revived = thrown instanceof Error ? Effect.succeed(thrown) : revive(errorSchema, thrown)
  return Effect.flatMap(revived, (error) => (isDeclared(errorSchema, error) ? Effect.fail(error) : orElse(thrown)))
}

/** With no `success` any result is dropped, so an error that is returned and not thrown would pass for a success. */
const isReturnedError = ({ successSchema }: Declaration, result: unknown): boolean =>
  result instanceof Error && (successSchema.ast._tag === "Void" || !Schema.is(successSchema)(result))

const succeedWith = (
  { name, tier, successSchema }: Declaration,
  result: unknown,
  onUndeclared: (thrown: unknown) => Body
): Body => {
  if (Effect.isEffect(result) && !(result instanceof Error)) {
    return Effect.die(new TypeError(`The function of the action "${name}" gave an Effect. Use toLayer for that.`))
  }
  if (successSchema.ast._tag === "Void") return Effect.void
  // The JSON of a reply is as good as the decoded value, such as a string where `success` has a date.
  const revived = revive(successSchema, result)
  if (tier !== "irreversible") return revived
  // Its effect has happened by now. A throw reaches a person, where a defect would end the run as if it had not.
  const unfit = ({ message }: Error) =>
    onUndeclared(new TypeError(`The result of the action "${name}" does not fit its schema: ${message}`))
  return Effect.tap(revived, (value) => Effect.catch(encodeJson(successSchema, value), unfit))
}

const warnOfLateResult = (name: string) =>
  Effect.logWarning(
    `The irreversible action "${name}" finished after it had been stopped, so it has likely taken effect.`
  )

/** Where a test's stand-in differs from real code. */
interface Overrides {
  readonly onResult?: (result: unknown) => Body | undefined
  readonly onUndeclared?: (thrown: unknown) => Body
}

/** An interruption aborts `step.signal`, and does not wait for the function. What that gives or throws later is dropped. */
export const functionHandler = <Payload>(
  action: Declaration,
  run: (payload: Payload, step: Step) => unknown,
  { onResult, onUndeclared = (thrown) => Effect.fail(threw(action.name, thrown)) }: Overrides = {}
): ((payload: Payload) => Body) => {
  requireFunction(action.name, "implement", run)
  const onFailure = (thrown: unknown) => declaredOr(action, thrown, onUndeclared)
  const onSuccess = (result: unknown) =>
    isReturnedError(action, result)
      ? onFailure(result)
      : (onResult?.(result) ?? succeedWith(action, result, onUndeclared))
  return (payload) =>
    Effect.contextWith((context: Context.Context<FlowInstance>) => {
      const call = async (signal: AbortSignal) => {
        const result = await run(payload, makeStep(context, signal))
        if (signal.aborted && action.tier === "irreversible") Effect.runForkWith(context)(warnOfLateResult(action.name))
        return result
      }
      return Effect.matchEffect(Effect.tryPromise({ try: call, catch: identity }), { onFailure, onSuccess })
    })
}
