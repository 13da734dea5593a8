export function Logo() {
  return (
    <svg viewBox="0 0 24 24" aria-hidden="true" className="size-6 shrink-0">
      <rect width="24" height="24" rx="6" fill="#262e40" />
      <path d="M8 19V5" stroke="#fff" strokeWidth="2" strokeLinecap="round" />
      <path d="m8 11 9-4" stroke="#f5b83d" strokeWidth="3" strokeLinecap="round" />
      <circle cx="14.5" cy="16" r="2" fill="#4ade80" />
    </svg>
  )
}
