import { Invitation } from "../../components/account/Invitation.tsx"

export const metadata = { title: "Welcome" }

export default function InvitationPage() {
  return <Invitation />
}
