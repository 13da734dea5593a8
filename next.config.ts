import type { NextConfig } from "next"

process.env.NEXT_TELEMETRY_DISABLED = "1"

const securityHeaders = {
  "Content-Security-Policy": "frame-ancestors 'none'; base-uri 'none'; object-src 'none'; form-action 'self'",
  "X-Frame-Options": "DENY",
  "X-Content-Type-Options": "nosniff",
  "Referrer-Policy": "no-referrer"
}

const config: NextConfig = {
  agentRules: false,
  experimental: { agentUpgrade: false },
  poweredByHeader: false,
  // Otherwise Next rewrites 127.0.0.1 to localhost in redirects, and the session cookie stays behind.
  skipProxyUrlNormalize: true,
  images: { unoptimized: true },
  // An installed copy sits under another project's lockfile, which Next would take for the root.
  turbopack: { root: import.meta.dirname },
  // `npm test` checks types. A build should not wait for that.
  typescript: { ignoreBuildErrors: true },
  // The sign-in link carries a secret.
  logging: { incomingRequests: { ignore: [/\/api\/auth\//] } },
  headers: async () => [
    { source: "/:path*", headers: Object.entries(securityHeaders).map(([key, value]) => ({ key, value })) }
  ]
}

export default config
