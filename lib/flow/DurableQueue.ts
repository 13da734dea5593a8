/** Hands work to a pool of workers, and parks the run until one of them has done it. */
export { type DurableQueue, make, TypeId } from "./queue/model.ts"
export { process } from "./queue/process.ts"
export { makeWorker, worker } from "./queue/worker.ts"
