/** Which workers a run is for. */
import type { Need } from "../../store/cluster/RunDistributor.ts"

/** A live worker that takes runs. */
export interface Peer {
  readonly id: string
  /** The flows that it has registered by name. */
  readonly flows: ReadonlySet<string>
  readonly startedAt: number
}

/** A flow that nobody names may yet be found through the plan that led to it, so then anyone may try. */
export const candidates = (peers: ReadonlyArray<Peer>, { flow, heldBy }: Need): ReadonlyArray<Peer> => {
  const holder = peers.filter(({ id }) => id === heldBy)
  if (holder.length > 0) return holder
  const named = peers.filter(({ flows }) => flow !== undefined && flows.has(flow))
  return named.length > 0 ? named : peers
}

export const untried = (peers: ReadonlyArray<Peer>, need: Need): ReadonlyArray<Peer> =>
  candidates(peers, need).filter(({ id }) => !need.declinedBy?.includes(id))

/** Once all have declined a run, one of them must take it again, to say why it stops. */
export const audience = (peers: ReadonlyArray<Peer>, need: Need): ReadonlyArray<Peer> => {
  const left = untried(peers, need)
  return left.length > 0 ? left : candidates(peers, need)
}
