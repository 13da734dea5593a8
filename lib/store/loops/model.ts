/** The stored forms of a `forEach` loop, and the arithmetic on its set of finished items. */

/** The `loopNo` and `itemNo` columns of an entry or a wait. */
export interface ItemPlace {
  readonly loopNo: number
  readonly itemNo: number
}

/** The same, for a row that may belong to no item. */
export interface MaybeInItem {
  readonly loopNo?: number | null | undefined
  readonly itemNo?: number | null | undefined
}

/** Marks the round's own entries from its first loop on, so that an index finds them among the items' entries. */
export const ownEntries: ItemPlace = { loopNo: 0, itemNo: 0 }

/** The `itemNo` of the entries that are about a loop as a whole. */
export const aboutLoop = { progress: -1, failures: -2 } as const

/** Equal for the rows of one item, and empty for the round's own. */
export const placeKey = ({ loopNo, itemNo }: MaybeInItem): string => (loopNo ? `${loopNo}/${itemNo}` : "")

/** The item that a row belongs to. */
export const itemPlaceOf = ({ loopNo, itemNo }: MaybeInItem): ItemPlace | undefined =>
  loopNo ? { loopNo, itemNo: itemNo! } : undefined

/** The `data` of the entry that begins a loop. That entry's `seq` is the loop's number. */
export interface LoopData {
  /** The position of its node in the plan recorded last. */
  readonly node: number
  /** Its address, which has the indexes of any items around it. */
  readonly id: string
  readonly total: number
  /** The digest of its list. */
  readonly digest: string
  /** As it was when the loop began. There is none for `Infinity`. */
  readonly concurrency?: number
}

/** What a `carried` entry knows a loop by. */
export const loopIdentity = (loopNo: number): string => `Loop/${loopNo}`

/** For each node of the loops that are carried to a new plan: its position in the plan before, and in the new one. */
export type Moves = ReadonlyArray<readonly [from: number, to: number]>

/** Indexes, as sorted ranges that do not touch. A window of ten items leaves at most eleven. */
export type Ranges = ReadonlyArray<readonly [from: number, until: number]>

/** How far a loop has come. Each such entry replaces the one before. */
export interface LoopProgress {
  /** The items that have succeeded, or whose failure has been collected. */
  readonly finished: Ranges
  readonly succeeded: number
  readonly collected: number
  /** The items that have failed the loop. They are not finished, since a resume may try them again. */
  readonly failing?: ReadonlyArray<number>
  /** Some finished item took an irreversible step, or waited. A race around the loop asks. */
  readonly hasActed?: true
  readonly hasWaited?: true
}

export const noProgress: LoopProgress = { finished: [], succeeded: 0, collected: 0 }

/** A loop, as a round's journal tells of it. */
export interface RecordedLoop extends LoopData {
  readonly no: number
  /** The id of its node in the plan, which has no indexes. */
  readonly plannedId: string
  progress: LoopProgress
}

export const countsOf = ({ total, progress }: Pick<RecordedLoop, "total" | "progress">) => ({
  total,
  done: progress.succeeded,
  failed: progress.collected + (progress.failing?.length ?? 0)
})

/** The position of the first range that ends after `index`. */
const firstAfter = (ranges: Ranges, index: number): number => {
  let [low, high] = [0, ranges.length]
  while (low < high) {
    const middle = (low + high) >>> 1
    if (ranges[middle]![1] > index) high = middle
    else low = middle + 1
  }
  return low
}

export const isAmongRanges = (ranges: Ranges, index: number): boolean =>
  (ranges[firstAfter(ranges, index)]?.[0] ?? Infinity) <= index

/** The first index from `index` on that is in none of the ranges. */
export const firstOutside = (ranges: Ranges, index: number): number =>
  isAmongRanges(ranges, index) ? ranges[firstAfter(ranges, index)]![1] : index

/** Adds an index that is in none of the ranges. */
export const withIndex = (ranges: Ranges, index: number): Ranges => {
  const at = firstAfter(ranges, index)
  const before = ranges[at - 1]?.[1] === index ? ranges[at - 1] : undefined
  const after = ranges[at]?.[0] === index + 1 ? ranges[at] : undefined
  const joined = [before?.[0] ?? index, after?.[1] ?? index + 1] as const
  return ranges.toSpliced(before ? at - 1 : at, (before ? 1 : 0) + (after ? 1 : 0), joined)
}

/** Takes out an index that is in one of the ranges. */
export const withoutIndex = (ranges: Ranges, index: number): Ranges => {
  const at = firstAfter(ranges, index)
  const [from, until] = ranges[at]!
  const parts = [[from, index] as const, [index + 1, until] as const]
  return ranges.toSpliced(at, 1, ...parts.filter(([first, end]) => first < end))
}

export const sizeOfRanges = (ranges: Ranges): number => ranges.reduce((sum, [from, until]) => sum + until - from, 0)

/** The items that are open, or have not begun. */
export const unfinishedOf = (total: number, { finished }: LoopProgress): Ranges =>
  [...finished, [total, total] as const]
    .map(([from], at) => [finished[at - 1]?.[1] ?? 0, from] as const)
    .filter(([from, until]) => from < until)
