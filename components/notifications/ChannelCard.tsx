import { Bell, BellOff } from "lucide-react"
import type { Channel, Delivery } from "../../lib/api/client.ts"
import { figure } from "../text/words.ts"
import { Badge } from "../ui/Badge.tsx"
import { toneText } from "../ui/tone.ts"
import { channels, deliveryLooks } from "./looks.ts"

export function ChannelCard({ channel: { name, on, counts } }: { channel: Channel }) {
  const { label, icon: Icon, setting } = channels[name]
  const states = (Object.keys(deliveryLooks) as Array<Delivery["state"]>).filter((state) => counts[state] > 0)
  return (
    <li className="space-y-1.5 rounded-lg border bg-surface px-4 py-3">
      <div className="flex items-center gap-2">
        <Icon className="size-4 text-muted" />
        <h2 className="flex-1 font-semibold">{label}</h2>
        {on ? <Badge icon={Bell} label="On" tone="good" /> : <Badge icon={BellOff} label="Off" tone="neutral" />}
      </div>
      <p className="flex flex-wrap gap-x-3 text-xs empty:hidden">
        {states.map((state) => (
          <span key={state} className={toneText[deliveryLooks[state].tone]}>
            {figure(counts[state])} {state}
          </span>
        ))}
        {on && states.length === 0 && <span className="text-muted">Nothing sent yet</span>}
      </p>
      {!on && (
        <p className="text-xs wrap-anywhere text-muted">
          Set up with <code>{setting}</code>
        </p>
      )}
    </li>
  )
}
