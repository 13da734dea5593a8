/** Starts the PostgreSQL that the `postgres` project's tests share. */
import type { TestProject } from "vitest/node"
import { Cluster } from "./Cluster.ts"

declare module "vitest" {
  interface ProvidedContext {
    postgres?: string
  }
}

export default async (project: TestProject) => {
  const cluster = await Cluster.start()
  project.provide("postgres", cluster.url)
  return () => cluster.remove()
}
