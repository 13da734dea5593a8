import type { ReactNode } from "react"

export function Facts({ children }: { children: ReactNode }) {
  return <dl className="grid grid-cols-[5.5rem_minmax(0,1fr)] items-baseline gap-x-3 gap-y-2">{children}</dl>
}

export function Fact({ label, code, children }: { label: string; code?: boolean; children: ReactNode }) {
  return (
    <>
      <dt className="text-muted">{label}</dt>
      <dd className={code ? "font-mono text-xs wrap-anywhere" : "wrap-anywhere"}>{children}</dd>
    </>
  )
}

/** Codes by their labels. One that is empty is left out. */
export function Codes({ codes }: { codes: Record<string, string | undefined> }) {
  return (
    <Facts>
      {Object.entries(codes).map(
        ([label, code]) =>
          code && (
            <Fact key={label} label={label} code>
              {code}
            </Fact>
          )
      )}
    </Facts>
  )
}
