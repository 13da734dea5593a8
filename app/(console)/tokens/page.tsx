import { Tokens } from "../../../components/people/Tokens.tsx"

export const metadata = { title: "API tokens" }

export default function TokensPage() {
  return <Tokens />
}
