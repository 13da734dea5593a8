import { useState } from "react"
import type { FlowSummary } from "../../lib/api/client.ts"
import { type JsonObject, payloadShapeOf, type Shape, shapeOf } from "../form/shape.ts"
import { JsonView } from "../ui/JsonView.tsx"
import { Segments } from "../ui/Segments.tsx"
import { outline } from "./outline.ts"

function Outline({ shape }: { shape: Shape | undefined }) {
  const lines = shape ? outline(shape) : []
  if (lines.length === 0) return <p className="text-xs text-muted">Nothing</p>
  return (
    <ul className="text-xs/5 wrap-anywhere">
      {lines.map(({ depth, name, type, note }, index) => (
        <li key={index} style={{ paddingLeft: depth * 12 }}>
          {name && <code className="mr-1">{name} </code>}
          <span className={name ? "text-muted" : undefined}>{note ? `${type} · ${note}` : type}</span>
        </li>
      ))}
    </ul>
  )
}

/** `{"not": {}}` is the schema that no value fits. */
const outcomeShape = (schema: JsonObject) => (JSON.stringify(schema.not) === "{}" ? undefined : shapeOf(schema))

const forms = [
  { value: "outline", label: "Outline" },
  { value: "json", label: "JSON Schema" }
] as const

export function Schemas({ flow: { payloadSchema, successSchema, errorSchema } }: { flow: FlowSummary }) {
  const [form, setForm] = useState<"outline" | "json">("outline")
  const parts = [
    { title: "Takes", schema: payloadSchema, shape: payloadShapeOf(payloadSchema) },
    { title: "Returns", schema: successSchema, shape: outcomeShape(successSchema) },
    { title: "Fails with", schema: errorSchema, shape: outcomeShape(errorSchema) }
  ]
  return (
    <div className="col-span-full space-y-2">
      <Segments label="Show the schemas as" value={form} options={forms} onChange={setForm} />
      <div className="grid gap-2 lg:grid-cols-3">
        {parts.map(({ title, schema, shape }) => (
          <div key={title} className="min-w-0 space-y-1 rounded-md border bg-canvas px-3 py-2">
            <h3 className="text-xs font-semibold">{title}</h3>
            {form === "json" ? <JsonView value={schema} /> : <Outline shape={shape} />}
          </div>
        ))}
      </div>
    </div>
  )
}
