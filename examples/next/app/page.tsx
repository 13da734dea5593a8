import { currentPerson, demoPeople, isDemoOn } from "../lib/demoSignIn.ts"
import { signIn } from "./actions.ts"
import { Expenses } from "./Expenses.tsx"

export default async function Page({ searchParams }: { searchParams: Promise<{ refused?: string }> }) {
  const [person, { refused }] = await Promise.all([currentPerson(), searchParams])
  return (
    <main>
      <h1>Expenses</h1>
      {isDemoOn() ? (
        <form action={signIn} className="row demo">
          <span>Demo only, with no real sign-in. Act as:</span>
          {demoPeople.map(({ identity }) => (
            <button key={identity} name="identity" value={identity} aria-pressed={identity === person?.identity}>
              {identity}
            </button>
          ))}
        </form>
      ) : (
        <p>This build has no sign-in. Put your own in place of lib/demoSignIn.ts.</p>
      )}
      {refused && <p role="alert">{refused}</p>}
      {person && <Expenses person={person} />}
    </main>
  )
}
