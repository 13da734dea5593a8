import { Notifications } from "../../../components/notifications/Notifications.tsx"

export const metadata = { title: "Notifications" }

export default function NotificationsPage() {
  return <Notifications />
}
