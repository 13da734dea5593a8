import { SignIn } from "../../components/account/SignIn.tsx"

export const metadata = { title: "Sign in" }

export default function SignInPage() {
  return <SignIn />
}
