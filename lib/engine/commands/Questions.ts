/** What people do to the questions that runs ask them. */
import * as Context from "effect/Context"
import { type RefreshParts, refreshQuestion } from "../runtime/questions/reword.ts"
import { makeAnswer, makeNoteRead } from "./answer.ts"
import { makeReassign } from "./reassign.ts"

export const makeQuestions = (parts: RefreshParts) => ({
  answer: makeAnswer(parts),
  reassign: makeReassign(parts),
  noteRead: makeNoteRead(parts),
  /** Words an open question as the loaded code would ask it. Call it before showing one. */
  refreshQuestion: (waitId: number) => refreshQuestion(parts, waitId)
})

export class Questions extends Context.Service<Questions, ReturnType<typeof makeQuestions>>()("signalbox/Questions") {}
