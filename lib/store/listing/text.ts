/** The text that a search looks in, and the words that it looks for. */

/** The form in which text is both stored and looked for. */
export const foldText = (text: string): string =>
  text
    .normalize("NFC")
    .toLowerCase()
    // Lower case has two sigmas, and which one a letter gets depends on what follows it.
    .replaceAll("ς", "σ")
    .replaceAll(/[\p{Cc}\p{Cs}\ufffe\uffff]/gu, " ")

/** With this after it, every character of a text begins a trigram. */
export const padding = "  "

export const wordsOf = (search: string): ReadonlyArray<string> => [...new Set(foldText(search).match(/\S+/g))]

/** Each three characters in a row, once. */
export const trigramsOf = (text: string): Array<string> => {
  const letters = Array.from(text)
  return [...new Set(letters.slice(2).map((last, at) => letters[at]! + letters[at + 1]! + last))]
}

const mostWords = 8
const mostProbes = 24

/** The longest words, each with some of its trigrams, evenly spread. A word of one or two characters has none. */
export const probesOf = (words: ReadonlyArray<string>) => {
  const used = words.toSorted((a, b) => b.length - a.length).slice(0, mostWords)
  const most = Math.ceil(mostProbes / used.length)
  return used.map((word) => ({
    word,
    trigrams: trigramsOf(word).filter((_, at, all) => at % Math.ceil(all.length / most) === 0)
  }))
}
