import { Account } from "../../../components/account/Account.tsx"

export const metadata = { title: "Your account" }

export default function AccountPage() {
  return <Account />
}
