"use server"

import { redirect } from "next/navigation"
import { ApiError } from "signalbox/client"
import type { Caller } from "signalbox/next"
import { currentPerson, pickPerson } from "../lib/demoSignIn.ts"
import { Expense } from "../lib/flows.ts"
import { signalbox } from "../lib/signalbox.ts"

const field = (form: FormData, name: string) => {
  const value = form.get(name)
  return typeof value === "string" ? value : ""
}

/** Anyone can call a server action, so each one finds out for itself who is asking. */
const asCurrentPerson = async (act: (person: Caller) => Promise<void>) => {
  const person = await currentPerson()
  if (!person) redirect("/")
  try {
    await act(person)
  } catch (error) {
    if (error instanceof ApiError) redirect(`/?${new URLSearchParams({ refused: error.message }).toString()}`)
    throw error
  }
  redirect("/")
}

const reader = signalbox.as({ identity: "expenses-app", role: "viewer" })

/** Waits until the run has ended or has a question, so that the next page shows that. */
const untilAtRest = async (id: string) => {
  for await (const { status } of reader.flow(Expense).run(id).watch()) {
    if (status !== "pending" && status !== "running") return
  }
}

export const signIn = async (form: FormData) => {
  await pickPerson(field(form, "identity"))
  redirect("/")
}

export const claim = async (form: FormData) =>
  asCurrentPerson(async (person) => {
    const client = signalbox.as({ ...person, role: "operator" })
    const run = await client.flow(Expense).start({ item: field(form, "item"), dollars: Number(field(form, "dollars")) })
    await untilAtRest(run.id)
  })

export const answer = async (form: FormData) =>
  asCurrentPerson(async (person) => {
    const { id } = await signalbox.as(person).answer(field(form, "task"), field(form, "answer") === "yes")
    const { runId } = await reader.getTask(id)
    if (runId) await untilAtRest(runId)
  })
