import { AuditLog } from "../../../components/audit/AuditLog.tsx"

export const metadata = { title: "Audit log" }

export default function AuditLogPage() {
  return <AuditLog />
}
