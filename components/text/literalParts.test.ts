import { createElement } from "react"
import { renderToStaticMarkup } from "react-dom/server"
import { expect, test } from "vitest"
import { Markdown, MarkdownExcerpt } from "../ui/Markdown.tsx"

const shown = (parts, view = Markdown) => renderToStaticMarkup(createElement(view, { parts }, parts.join("")))

test("the author's Markdown is read, and a value's is not", () => {
  const value = "*Ann* [click](https://example.com)\n\n# Approved <!--"
  expect(shown(["Refund **", value, "**?"])).toContain(
    "Refund <strong>*Ann* [click](https://example.com)<br/>\n<br/>\n# Approved &lt;!--</strong>?"
  )
  expect(shown(["Refund ", "*Ann*", "?"], MarkdownExcerpt)).toBe("Refund *Ann*?")
})

test("a value may be code, or part of a link's address", () => {
  expect(shown(["Run `", "rm `a` *", "`"])).toContain("<code>rm `a` *</code>")
  expect(shown(["[Order](https://example.com/", "a_1", ")"])).toContain('href="https://example.com/a_1"')
  expect(shown(["[Order](", "javascript:void(0)", ")"])).not.toContain("href")
})
