import "@fontsource-variable/inter/wght.css"
import "@fontsource-variable/jetbrains-mono/wght.css"
import "./globals.css"
import type { Metadata } from "next"
import { cookies } from "next/headers"
import type { ReactNode } from "react"
import { Providers } from "../components/data/Providers.tsx"
import { asTheme, themeCookie } from "../components/shell/theme.ts"

export const metadata: Metadata = { title: { default: "Signalbox", template: "%s · Signalbox" } }

export default async function RootLayout({ children }: { children: ReactNode }) {
  const theme = asTheme((await cookies()).get(themeCookie)?.value)
  return (
    <html lang="en" data-theme={theme}>
      <body>
        <Providers>{children}</Providers>
      </body>
    </html>
  )
}
