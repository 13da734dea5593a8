import { embed } from "signalbox/next"
import { currentPerson } from "./demoSignIn.ts"
import flows from "./flows.ts"

export const signalbox = embed({ flows, identify: currentPerson })
