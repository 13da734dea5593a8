import { isMounted } from "./lib/host/mount.ts"

/** Boots the host under `next dev` and `next start`. Under `signalbox start` it is there already. */
export const register = async () => {
  if (process.env.NEXT_RUNTIME !== "nodejs" || isMounted()) return
  // Loaded from source at run time: a bundled engine would have a different copy of `effect` than the flows file.
  const { createJiti } = await import(/* turbopackIgnore: true */ "jiti")
  const { boot } = await createJiti(import.meta.url).import<typeof import("./lib/host/insideNext.ts")>(
    "./lib/host/insideNext.ts"
  )
  await boot()
}
