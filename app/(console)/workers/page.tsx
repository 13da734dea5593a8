import { Workers } from "../../../components/workers/Workers.tsx"

export const metadata = { title: "Workers" }

export default function WorkersPage() {
  return <Workers />
}
