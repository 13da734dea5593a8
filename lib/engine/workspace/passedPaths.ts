/**
 * A step takes its turn in the workspace when it asks for the directory. One that is handed a path by an earlier step
 * never asks, so undoing a compensable step beside it would undo its writes too. This asks on its behalf.
 */
import * as Effect from "effect/Effect"
import { memoize } from "effect/Function"
import { isAbsolute } from "node:path"
import { type Definition, inline } from "../../flow/Action/inline.ts"
import type { AnyWithProps } from "../../flow/Action/model.ts"
import type { StoredPlan } from "../../store/entries.ts"
import type { Round } from "../runtime/round/Round.ts"
import { Workspace } from "./Workspace.ts"
import { ownWorkspaceOf } from "./WorkspaceHome.ts"
import type { Workspaces } from "./Workspaces.ts"

const hasCompensableStep = memoize((plan: StoredPlan) => plan.nodes.some(({ tier }) => tier === "compensable"))

export const askingForPassedPaths = (workspaces: Workspaces, round: Round, action: AnyWithProps): AnyWithProps => {
  const { input, tier, fileBoundary, kind } = action
  if (!input || tier === "compensable" || fileBoundary || kind !== "user") return action
  const directories = workspaces.parts.runDirectories.usedBy(round)
  if (directories.length === 0) return action

  // Steps that nothing can undo lose no writes, and stay free to run side by side.
  const { plan } = round.nodes
  const mayBeUndone = (plan && hasCompensableStep(plan)) || workspaces.toTidy.has(round.address.lease.runNo)
  const isShared = (directory: string) =>
    isAbsolute(directory) && !directory.endsWith(ownWorkspaceOf(round.address.runId))
  const atRisk = mayBeUndone ? directories : directories.filter(isShared)
  const text = atRisk.length > 0 ? JSON.stringify(input.json) : ""
  if (!atRisk.some((directory) => text.includes(JSON.stringify(directory).slice(1, -1)))) return action

  const definition = action as AnyWithProps & Definition
  return inline({ ...definition, execute: Effect.andThen(Workspace.directory, definition.execute) })
}
