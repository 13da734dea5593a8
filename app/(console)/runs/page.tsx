import { RunList } from "../../../components/runs/RunList.tsx"

export const metadata = { title: "Runs" }

export default function RunsPage() {
  return <RunList />
}
