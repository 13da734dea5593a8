const imports = `import { Config, Context, Data, Effect, Layer } from "effect"\n`

/** Flows files that cannot be served: what is wrong, the source (none if missing), and words the message must have. */
export const badFlows: ReadonlyArray<[problem: string, source: string | undefined, words: Array<string>]> = [
  ["is missing", undefined, ["does not exist"]],
  ["does not compile", "const fine = 1\nconst = 2", ["does not compile", "Unexpected token", "bad.ts:2:"]],
  ["imports what is not there", `import "./gone.ts"`, ["imports something that is not there", "./gone.ts"]],
  [
    "throws",
    `\nthrow new Error("no key", { cause: "locked" })`,
    ["threw an error", "no key", "Caused by locked", "bad.ts:2:"]
  ],
  ["exports nothing", "export const flows = 1", ["exports no Layer", "no default export"]],
  ["exports a function", "export default () => {}", ["exports no Layer", "a function"]],
  ["exports undefined", "export default undefined", ["exports no Layer"]],
  [
    "has a Layer that fails",
    `${imports}class Down extends Data.TaggedError("Down")<{ bank: string }> {}
    export default Layer.effectDiscard(Effect.fail(new Down({ bank: "Northern" })))`,
    ["Layer that failed", "Down", "Northern"]
  ],
  [
    "lacks a setting",
    `${imports}export default Layer.effectDiscard(Config.String("BANK_KEY_THAT_IS_UNSET"))`,
    ["Layer that failed", "ConfigError", "BANK_KEY_THAT_IS_UNSET"]
  ],
  [
    "has a Layer that lacks a service",
    `${imports}class Mailer extends Context.Service<Mailer, {}>()("app/Mailer") {}
    export default Layer.effectDiscard(Mailer)`,
    ["needs the service app/Mailer"]
  ]
]
