export type Theme = "system" | "light" | "dark"

/** The choice lives in a cookie, so that the first paint already has it. */
export const themeCookie = "signalbox-theme"

export const asTheme = (value: string | undefined): Theme => (value === "light" || value === "dark" ? value : "system")

export const applyTheme = (theme: Theme) => {
  document.documentElement.dataset.theme = theme
  document.cookie = `${themeCookie}=${theme}; path=/; max-age=31536000; samesite=lax`
}
