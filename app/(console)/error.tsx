"use client"

import { Bug, RotateCw } from "lucide-react"
import { Button } from "../../components/ui/Button.tsx"
import { EmptyState } from "../../components/ui/EmptyState.tsx"

export default function PageError({ error }: { error: Error }) {
  const reload = (
    <Button icon={RotateCw} onClick={() => location.reload()}>
      Reload
    </Button>
  )
  return (
    <EmptyState icon={Bug} title="This page could not be shown" action={reload}>
      Your runs are not affected. {error.message}
    </EmptyState>
  )
}
