import { useMutation, useQueryClient } from "@tanstack/react-query"
import { RotateCw } from "lucide-react"
import Link from "next/link"
import { toast } from "sonner"
import type { Delivery } from "../../lib/api/client.ts"
import { api } from "../data/api.ts"
import { count } from "../text/words.ts"
import { BadgedRow } from "../ui/BadgedRow.tsx"
import { Button } from "../ui/Button.tsx"
import { Ago, Moment } from "../ui/Time.tsx"
import { urls } from "../urls.ts"
import { channels, deliveryLooks, kindWords } from "./looks.ts"

function Retry({ id }: { id: string }) {
  const client = useQueryClient()
  const retry = useMutation({
    mutationFn: () => api.retryDelivery(id),
    onSuccess: () => toast.success("It will be sent again"),
    onError: (error) => toast.error(error.message),
    onSettled: () => client.invalidateQueries()
  })
  return (
    <Button size="sm" icon={RotateCw} busy={retry.isPending} onClick={() => retry.mutate()}>
      Retry now
    </Button>
  )
}

export function DeliveryRow({ delivery }: { delivery: Delivery }) {
  const { id, kind, channel, recipient, runId, flow, taskId, state, attempts, problem, nextAttemptAt } = delivery
  const href = taskId === undefined ? runId && urls.run(runId) : urls.task(taskId)
  const what = [kindWords[kind], flow].filter(Boolean).join(" in ")
  const isStuck = state === "failed" || state === "retrying"
  return (
    <BadgedRow look={deliveryLooks[state]} end={isStuck && <Retry id={id} />}>
      <p className="font-medium">
        {href ? (
          <Link href={href} prefetch={false} data-row className="hover:underline">
            {what}
          </Link>
        ) : (
          what
        )}
      </p>
      <p className="text-xs text-muted">
        {channels[channel].label}
        {recipient && ` to ${recipient}`} · <Ago at={delivery.triedAt ?? delivery.createdAt} />
        {(isStuck || attempts > 1) && ` · ${count(attempts, "attempt")}`}
        {nextAttemptAt !== undefined && (state === "retrying" || state === "waiting") && (
          <>
            {" "}
            · due <Moment at={nextAttemptAt} />
          </>
        )}
      </p>
      {problem && state !== "delivered" && <p className={isStuck ? "text-bad" : "text-muted"}>{problem}</p>}
    </BadgedRow>
  )
}
