import { ago, moment, timeLeft } from "../text/time.ts"
import { useNow } from "./useNow.ts"

export function Moment({ at }: { at: number }) {
  return <time dateTime={new Date(at).toJSON()}>{moment(at)}</time>
}

export function Ago({ at }: { at: number }) {
  return (
    <time dateTime={new Date(at).toJSON()} title={moment(at)} className="whitespace-nowrap">
      {ago(at, useNow())}
    </time>
  )
}

export function TimeLeft({ until }: { until: number }) {
  return (
    <time dateTime={new Date(until).toJSON()} title={moment(until)} className="whitespace-nowrap">
      {timeLeft(until, useNow())}
    </time>
  )
}
