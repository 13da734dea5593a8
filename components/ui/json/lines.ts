/** Turns JSON into the few lines of it that are unfolded, without recursion, whatever its size. */

export interface Line {
  readonly path: string
  readonly depth: number
  readonly name?: string | undefined
  readonly comma?: boolean
  readonly content:
    | { readonly type: "leaf"; readonly value: unknown }
    | { readonly type: "container"; readonly isArray: boolean; readonly size: number; readonly open: boolean }
    | { readonly type: "range"; readonly from: number; readonly to: number; readonly open: boolean }
    | { readonly type: "close"; readonly isArray: boolean }
}

interface Part extends Omit<Line, "content"> {
  readonly value: unknown
  /** Which of the value's members the part stands for, when not for all. */
  readonly range?: readonly [from: number, to: number]
  /** How many lines it may take without being asked. */
  readonly room: number
}

const roomAtFirst = 120
const listedUpTo = 100
const listedOfMore = 10

const isContainer = (value: unknown): value is Record<string, unknown> => typeof value === "object" && value !== null

const knownKeys = new WeakMap<object, Array<string>>()
const keysOf = (value: object) => knownKeys.get(value) ?? knownKeys.set(value, Object.keys(value)).get(value)!
const sizeOf = (value: object) => (Array.isArray(value) ? value : keysOf(value)).length

/** The first members of a long stretch, then at most ten ranges, so that any member is a few clicks away. */
const partsOf = ({ path, depth, range }: Part, value: Record<string, unknown>, room: number): Array<Part> => {
  const size = sizeOf(value)
  const [from, to] = range ?? [0, size]
  const listed = to - from <= listedUpTo ? to - from : listedOfMore
  const members = Array.from({ length: listed }, (_, offset) => {
    const index = from + offset
    const name = Array.isArray(value) ? undefined : keysOf(value)[index]
    return { path: `${path}/${index}`, depth: depth + 1, name, value: value[name ?? index], comma: index < size - 1 }
  })
  const share = (room - listed) / members.filter((member) => isContainer(member.value)).length
  const parts: Array<Part> = members.map((member) => ({ ...member, room: share }))
  const stride = Math.max(listedUpTo, 10 ** (String(to - from - 1).length - 1))
  for (let start = from + listed; start < to;) {
    const end = Math.min(to, (Math.floor(start / stride) + 1) * stride)
    parts.push({ path: `${path}/${start}-${end}`, depth: depth + 1, value, range: [start, end], room: 0 })
    start = end
  }
  return parts
}

/** `chosen` says, by path, what the reader has opened or folded. */
export const linesOf = (root: unknown, chosen: ReadonlyMap<string, boolean>): Array<Line> => {
  const lines: Array<Line> = []
  const stack: Array<Part | Line> = [{ path: "", depth: 0, value: root, room: roomAtFirst }]
  for (let part = stack.pop(); part; part = stack.pop()) {
    if ("content" in part) {
      lines.push(part)
      continue
    }
    const { value, range, room, ...line } = part
    if (!isContainer(value) || sizeOf(value) === 0) {
      lines.push({ ...line, content: { type: "leaf", value } })
      continue
    }
    const [isArray, size] = [Array.isArray(value), sizeOf(value)]
    const asked = chosen.get(line.path)
    const open = asked ?? room >= (size <= listedUpTo ? size : 2 * listedOfMore)
    if (range) lines.push({ ...line, content: { type: "range", from: range[0], to: range[1], open } })
    else lines.push({ ...line, comma: line.comma && !open, content: { type: "container", isArray, size, open } })
    if (!open) continue
    if (!range) stack.push({ ...line, name: undefined, path: `${line.path}/end`, content: { type: "close", isArray } })
    stack.push(...partsOf(part, value, (asked ? roomAtFirst : room) - 2).toReversed())
  }
  return lines
}
