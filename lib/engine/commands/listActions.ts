/** Names the actions of these steps for a message: each once, and five at most. */
export const listActions = (steps: ReadonlyArray<{ readonly action: string }>): string => {
  const names = [...new Set(steps.map(({ action }) => `"${action}"`))]
  return names.slice(0, 5).join(", ") + (names.length > 5 ? " and others" : "")
}
