import { Monitor, Moon, Sun } from "lucide-react"

export type Theme = "system" | "light" | "dark"

export const themes = [
  { value: "system", label: "System theme", icon: Monitor },
  { value: "light", label: "Light", icon: Sun },
  { value: "dark", label: "Dark", icon: Moon }
] as const

/** The choice lives in a cookie, so that the first paint already has it. */
export const themeCookie = "signalbox-theme"

export const asTheme = (value: string | undefined): Theme => (value === "light" || value === "dark" ? value : "system")

export const applyTheme = (theme: Theme) => {
  document.documentElement.dataset.theme = theme
  document.cookie = `${themeCookie}=${theme}; path=/; max-age=31536000; samesite=lax`
}
