export function Kbd({ children }: { children: string }) {
  return (
    <kbd className="inline-block min-w-5 rounded border bg-sunken px-1 text-center font-sans text-xs/4.5 text-muted">
      {children}
    </kbd>
  )
}
