/** Which model is asked. Nothing has a default that would send a customer's words anywhere. */

// No message repeats a value, since a URL or a key may hold a secret.
export const readSettings = () => {
  const { MODEL_BASE_URL: base, MODEL_NAME: model, MODEL_API_KEY: key } = process.env
  if (!base) throw new Error("Set MODEL_BASE_URL to the address of an OpenAI-compatible API, which often ends in /v1.")
  if (!model) throw new Error("Set MODEL_NAME to the name of a model that the API serves.")
  if (key && !/^[!-~]+$/.test(key)) {
    throw new Error("MODEL_API_KEY has a space, a line break or a character outside ASCII.")
  }

  const endpoint = URL.canParse(base) ? new URL(base) : undefined
  if (!endpoint || !/^https?:$/.test(endpoint.protocol)) throw new Error("MODEL_BASE_URL must be an http or https URL.")
  if (endpoint.username || endpoint.password) {
    throw new Error("MODEL_BASE_URL must hold no credentials. Use MODEL_API_KEY.")
  }
  endpoint.pathname = `${endpoint.pathname.replace(/\/$/, "")}/chat/completions`
  return { endpoint, model, key }
}
