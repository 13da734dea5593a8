#!/usr/bin/env node
/** The `signalbox` command. */
import * as Command from "effect/cli/Command"
import * as Effect from "effect/Effect"
import { manifest } from "../host/installation.ts"
import { adminLink } from "./adminLink.ts"
import { backup } from "./backup.ts"
import { check } from "./check.ts"
import { consoleCommand } from "./console.ts"
import { copy } from "./copy.ts"
import { dev } from "./dev.ts"
import { environment } from "./environment.ts"
import { flows } from "./flows.ts"
import { init } from "./init.ts"
import { restore } from "./restore.ts"
import { runs } from "./runs.ts"
import { start } from "./start.ts"
import { tasks } from "./tasks.ts"
import { test } from "./test.ts"
import { worker } from "./worker.ts"

const signalbox = Command.make("signalbox").pipe(
  Command.withDescription("Durable workflows with people in the loop"),
  Command.withSubcommands([
    init,
    dev,
    test,
    start,
    worker,
    consoleCommand,
    flows,
    runs,
    tasks,
    check,
    backup,
    restore,
    copy,
    adminLink
  ])
)

await Command.runWith(signalbox, { version: manifest.version })(process.argv.slice(2)).pipe(
  // The presenter has already said what was wrong.
  Effect.catchTag("ShowHelp", ({ errors }) => Effect.sync(() => (process.exitCode = errors.length > 0 ? 2 : 0))),
  Effect.provide(environment),
  Effect.runPromise
)
