/** Sends spans to a collector, as OpenTelemetry's own variables say. This module is loaded only if they name one. */
import * as Cause from "effect/Cause"
import * as ConfigProvider from "effect/ConfigProvider"
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as FetchHttpClient from "effect/http/FetchHttpClient"
import * as Layer from "effect/Layer"
import * as OtlpSerialization from "effect/observability/OtlpSerialization"
import * as OtlpTracer from "effect/observability/OtlpTracer"
import * as Tracer from "effect/Tracer"
import { hostname } from "node:os"
import { manifest } from "../installation.ts"
import { StartError } from "../StartError.ts"
import type { TraceSettings } from "./settings.ts"

/** What Effect's own clients put on the spans inside a step, and a payload or a credential can be part of. */
const revealing = /^(url\.(full|path|query)$|http\.(request|response)\.header\.|db\.query\.|exception\.(?!type$))/

const discreet = <Holder extends Pick<OtlpTracer.OtlpSpan, "attributes">>(holder: Holder): Holder => ({
  ...holder,
  attributes: holder.attributes.filter(({ key }) => !revealing.test(key))
})

/** An error's message often quotes the value that was wrong, so only its type is sent. */
const withoutValues = ({ resourceSpans }: OtlpTracer.TraceData): OtlpTracer.TraceData => ({
  resourceSpans: resourceSpans.map((resource) => ({
    ...resource,
    scopeSpans: resource.scopeSpans.map((scope) => ({
      ...scope,
      spans: scope.spans.map((span) => ({
        ...discreet(span),
        status: { code: span.status.code },
        events: span.events.map(discreet)
      }))
    }))
  }))
})

const layerSerialization = (protocol: TraceSettings["protocol"]) =>
  Layer.effect(
    OtlpSerialization.OtlpSerialization,
    OtlpSerialization.OtlpSerialization.useSync((plain) => ({
      ...plain,
      traces: (data: OtlpTracer.TraceData) => plain.traces(withoutValues(data))
    }))
  ).pipe(Layer.provide(protocol === "http/json" ? OtlpSerialization.layerJson : OtlpSerialization.layerProtobuf))

/** It sends what it still holds when the scope closes. */
export const makeTracer = Effect.fnUntraced(function* ({ protocol, variables }: TraceSettings) {
  const isNamed = /(^|,)\s*service\.name\s*=/.test(variables.OTEL_RESOURCE_ATTRIBUTES ?? "")
  const env = {
    OTEL_SERVICE_NAME: isNamed ? undefined : manifest.name,
    ...variables,
    OTEL_TRACES_EXPORTER: "otlp",
    // A run's trace begins with the run, so there is never a caller's decision to follow.
    OTEL_TRACES_SAMPLER: variables.OTEL_TRACES_SAMPLER?.replace(/^parentbased_/, "")
  }
  const resource = { attributes: { "host.name": hostname(), "process.pid": process.pid } }
  const layer = OtlpTracer.layerFromConfig({ resource }).pipe(
    Layer.provide([
      layerSerialization(protocol),
      FetchHttpClient.layer,
      ConfigProvider.layer(ConfigProvider.fromEnvRecord(env))
    ])
  )
  const services = yield* Effect.catchCause(Layer.build(layer), (cause) => {
    // The reason would quote the value, which may be a credential.
    const variable = /OTEL_\w+/.exec(String(Cause.squash(cause)))?.[0] ?? "One of the OTEL_ variables"
    return Effect.fail(new StartError({ message: `${variable} has a value that OpenTelemetry does not define.` }))
  })
  return Context.get(services, Tracer.Tracer)
})
