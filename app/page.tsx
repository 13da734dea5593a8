import { redirect } from "next/navigation"
import { urls } from "../components/urls.ts"

export default function Home() {
  redirect(urls.runs())
}
