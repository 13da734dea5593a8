import { defineConfig } from "@playwright/test"
import { findChromium } from "./scripts/support/chromium.js"

/** Chromium heeds only the last such list, so this repeats what matters of Playwright's own. */
const disabledFeatures = [
  // Each new context would load the address bar's two pop-up pages, which cost as much as a page of the console.
  "WebUIOmniboxPopup",
  "WebUIOmniboxAimPopup",
  // These call out to other hosts.
  "AimEnabled",
  "LensOverlay",
  "MediaRouter",
  "NetworkTimeServiceQuerying",
  "OptimizationHints",
  "PreconnectToSearch",
  // These change how a page is reached, painted or closed.
  "AvoidCorsURLLoaderRestartOnRedirect",
  "AvoidUnnecessaryBeforeUnloadCheckSync",
  "DestroyProfileOnBrowserClose",
  "HttpsFirstBalancedModeAutoEnable",
  "HttpsUpgrades",
  "PaintHolding"
]

// Servers list withdrawn access there, which would otherwise be in the home directory.
process.env.XDG_STATE_HOME = `${import.meta.dirname}/node_modules/.cache/state`

/** The tests start the built command themselves, so run `npm run build` first. */
export default defineConfig({
  testDir: "e2e",
  forbidOnly: Boolean(process.env.CI),
  workers: 2,
  fullyParallel: true,
  reporter: "list",
  // These only end a test that hangs. A busy machine must not fail a sound one.
  timeout: 120_000,
  expect: { timeout: 20_000 },
  use: {
    launchOptions: {
      executablePath: await findChromium(),
      args: ["--disable-gpu", `--disable-features=${disabledFeatures.join()}`]
    },
    viewport: { width: 1360, height: 900 },
    reducedMotion: "reduce",
    actionTimeout: 30_000,
    locale: "en-US",
    timezoneId: "Asia/Kathmandu",
    screenshot: "only-on-failure"
  }
})
