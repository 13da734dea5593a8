/** The services that `effect/cli` runs on. */
import * as CliConfig from "effect/cli/CliConfig"
import * as CliOutput from "effect/cli/CliOutput"
import * as GlobalFlag from "effect/cli/GlobalFlag"
import * as Console from "effect/Console"
import * as FileSystem from "effect/FileSystem"
import * as Layer from "effect/Layer"
import * as Path from "effect/Path"
import { ChildProcessSpawner } from "effect/process/ChildProcessSpawner"
import * as Stdio from "effect/Stdio"
import * as Terminal from "effect/Terminal"
import { withoutPasswords } from "../host/passwords.ts"

/** A mistake goes to standard error alone, and is not buried under the whole help text. */
const presenter = CliOutput.layerPresenter({
  present: (event) =>
    event._tag === "InvalidInvocation"
      ? Console.error(
          `${withoutPasswords(CliOutput.defaultFormatter().formatErrors(event.errors).trim())}\n\nSee "${event.commandPath.join(" ")} --help".`
        )
      : CliOutput.defaultPresenter.present(event)
})

/**
 * `effect/cli` asks for these on behalf of prompts and file checks, which the commands make themselves. Effect's
 * Node implementations need Node 22.
 */
const unused = Layer.mergeAll(
  FileSystem.layerNoop({}),
  Path.layer,
  Stdio.layerTest({}),
  Layer.mock(Terminal.Terminal, { "~effect/Terminal": "~effect/Terminal" }),
  Layer.mock(ChildProcessSpawner, {})
)

export const environment = Layer.mergeAll(
  CliConfig.layer({ builtIns: [GlobalFlag.Help, GlobalFlag.Version, GlobalFlag.Completions] }),
  presenter,
  unused
)
