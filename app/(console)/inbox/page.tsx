import { Inbox } from "../../../components/tasks/Inbox.tsx"

export const metadata = { title: "Inbox" }

export default function InboxPage() {
  return <Inbox />
}
