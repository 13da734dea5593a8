import { BookOpen, ChevronsUpDown, KeyRound, LogOut, UserRound } from "lucide-react"
import { useRouter } from "next/navigation"
import { useState } from "react"
import { toast } from "sonner"
import { type Me, referencePath } from "../../lib/api/client.ts"
import { api } from "../data/api.ts"
import { forgetAllDrafts } from "../tasks/drafts.ts"
import { sentence } from "../text/words.ts"
import { Menu, MenuChoice, MenuItem, MenuSeparator } from "../ui/Menu.tsx"
import { urls } from "../urls.ts"
import { applyTheme, asTheme, themes } from "./theme.ts"

function ThemeChoice() {
  const [theme, setTheme] = useState(() => asTheme(document.documentElement.dataset.theme))
  return (
    <MenuChoice
      label="Theme"
      value={theme}
      options={themes}
      onChange={(next) => {
        applyTheme(next)
        setTheme(next)
      }}
    />
  )
}

const signOut = () =>
  api.signOut().then(
    () => {
      forgetAllDrafts()
      location.assign(urls.signIn())
    },
    (error: Error) => toast.error(`You are still signed in. ${error.message}`)
  )

export function AccountMenu({ me }: { me: Me | undefined }) {
  const router = useRouter()
  const trigger = (
    <button type="button" className="flex items-center gap-2 rounded-md p-1.5 text-left hover:bg-sunken md:w-full">
      <span className="grid size-7 shrink-0 place-items-center rounded-full border bg-sunken text-muted">
        <UserRound className="size-3.5" />
      </span>
      <span className="sr-only">Account</span>
      <span className="min-w-0 flex-1 text-xs max-md:sr-only">
        <span className="block truncate font-medium">{me?.email ?? me?.name}</span>
        <span className="text-muted">{me && sentence(me.role)}</span>
      </span>
      <ChevronsUpDown className="size-3.5 shrink-0 text-muted max-md:hidden" />
    </button>
  )
  return (
    <Menu trigger={trigger}>
      <MenuItem
        icon={me?.needsPassword ? KeyRound : UserRound}
        label={me?.needsPassword ? "Set a password" : "Your account"}
        onSelect={() => router.push(urls.account())}
      />
      <MenuItem icon={BookOpen} label="API reference" onSelect={() => open(referencePath, "_blank", "noopener")} />
      <MenuSeparator />
      <ThemeChoice />
      <MenuSeparator />
      <MenuItem icon={LogOut} label="Sign out" onSelect={() => void signOut()} />
    </Menu>
  )
}
