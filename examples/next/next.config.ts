import type { NextConfig } from "next"
import { withSignalbox } from "signalbox/next"

const config: NextConfig = { agentRules: false, experimental: { agentUpgrade: false } }

export default withSignalbox(config)
