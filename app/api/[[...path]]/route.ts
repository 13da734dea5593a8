import { mounted } from "../../../lib/host/mount.ts"

export const dynamic = "force-dynamic"

const handle = (request: Request) => mounted().handler(request)

export {
  handle as DELETE,
  handle as GET,
  handle as HEAD,
  handle as OPTIONS,
  handle as PATCH,
  handle as POST,
  handle as PUT
}
