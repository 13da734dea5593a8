import type { Task } from "signalbox/client"
import type { Caller } from "signalbox/next"
import { Expense } from "../lib/flows.ts"
import { signalbox } from "../lib/signalbox.ts"
import { answer, claim } from "./actions.ts"

const Question = ({ task }: { task: Task }) => (
  <form action={answer} className="row">
    <input type="hidden" name="task" value={task.id} />
    <span>{task.prompt}</span>
    {task.mayAnswer ? (
      <>
        <button name="answer" value="yes">
          Approve
        </button>
        <button name="answer" value="no">
          Decline
        </button>
      </>
    ) : (
      <small>{task.whyNot?.message}</small>
    )}
  </form>
)

export const Expenses = async ({ person }: { person: Caller }) => {
  // Enough to see every expense, and whether this person may answer it. Only what is below is done with it.
  const client = signalbox.as({ ...person, role: "operator" })
  const tasks = (await client.listTasks()).items.filter(({ flow }) => flow === Expense._tag)
  const ended = await client.listRuns({ flow: Expense._tag, status: "completed", limit: 10 })
  const results = await Promise.all(ended.items.map(({ id }) => client.flow(Expense).run(id).result()))
  return (
    <>
      <h2>Claim an expense</h2>
      <form action={claim} className="row">
        <label>
          What for <input name="item" required />
        </label>
        <label>
          Dollars <input name="dollars" type="number" min={1} required />
        </label>
        <button>Claim</button>
      </form>

      <h2>Waiting for approval</h2>
      {tasks.length === 0 && <p>Nothing is waiting.</p>}
      {tasks.map((task) => (
        <Question key={task.id} task={task} />
      ))}

      <h2>Settled</h2>
      {results.length === 0 && <p>Nothing yet.</p>}
      {ended.items.map(({ id }, index) => (
        <p key={id} className="row">
          {results[index]}
        </p>
      ))}
    </>
  )
}
