import { Panel, useReactFlow } from "@xyflow/react"
import { Crosshair, Maximize, Minus, Plus } from "lucide-react"
import { useMemo } from "react"
import { Button } from "../ui/Button.tsx"
import type { Layout } from "./layout.ts"
import { currentOf, middleOf } from "./viewport.ts"

export function GraphControls({ layout }: { layout: Layout }) {
  const view = useReactFlow()
  const current = useMemo(() => currentOf(layout), [layout])
  const controls = [
    { label: "Zoom in", icon: Plus, act: () => view.zoomIn() },
    { label: "Zoom out", icon: Minus, act: () => view.zoomOut() },
    {
      label: "Show the whole plan",
      icon: Maximize,
      act: () => view.fitBounds({ x: 0, y: 0, width: layout.width, height: layout.height })
    },
    current &&
      current.item.state !== "failed" && {
        label: "Go to the current step",
        icon: Crosshair,
        act: () => view.setCenter(...middleOf(current), { zoom: 1 })
      }
  ]
  return (
    <Panel position="top-left" className="m-2 flex rounded-md border bg-surface shadow-xs sm:flex-col">
      {controls.map(
        (control) =>
          control && (
            <Button
              key={control.label}
              variant="ghost"
              size="icon"
              icon={control.icon}
              aria-label={control.label}
              title={control.label}
              onClick={() => void control.act()}
            />
          )
      )}
    </Panel>
  )
}
