import { StartRun } from "../../../../components/flows/StartRun.tsx"

export const metadata = { title: "Start a run" }

export default function StartPage() {
  return <StartRun />
}
