/** Who gives a command. It is audited under `actor`, in the transaction that carries it out. */
export interface By {
  readonly actor: string
  readonly reason?: string | undefined
}
