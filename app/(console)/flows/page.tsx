import { FlowList } from "../../../components/flows/FlowList.tsx"

export const metadata = { title: "Flows" }

export default function FlowsPage() {
  return <FlowList />
}
