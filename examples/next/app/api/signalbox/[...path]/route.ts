import { signalbox } from "../../../../lib/signalbox.ts"

const { handler } = signalbox

export { handler as DELETE, handler as GET, handler as POST }
