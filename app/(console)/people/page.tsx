import { People } from "../../../components/people/People.tsx"

export const metadata = { title: "People" }

export default function PeoplePage() {
  return <People />
}
