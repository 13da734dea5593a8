export function Skeleton({ rows = 5 }: { rows?: number }) {
  return (
    <div aria-busy="true" className="divide-y motion-safe:animate-pulse">
      <span className="sr-only">Loading</span>
      {Array.from({ length: rows }, (_, row) => (
        <div key={row} className="flex items-center gap-4 px-4 py-4">
          <div className="h-4 w-20 rounded-full bg-sunken" />
          <div className="h-3 rounded-full bg-sunken" style={{ width: `${30 + ((row * 17) % 35)}%` }} />
        </div>
      ))}
    </div>
  )
}
