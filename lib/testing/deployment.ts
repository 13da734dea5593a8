/** In a test, other flows are a deploy, even where one function made both versions. */
const names = new WeakMap<object, string>()

export const deploymentOf = (flows: object): string =>
  names.get(flows) ?? names.set(flows, crypto.randomUUID()).get(flows)!
