import ReactMarkdown, { type Components } from "react-markdown"
import remarkGfm from "remark-gfm"

const safeUrl = (url: string) => (/^(https?:\/\/|mailto:)/i.test(url) ? url : undefined)

const components: Components = {
  h1: "h2",
  a: ({ href, children }) =>
    href ? (
      <a href={href} target="_blank" rel="noopener noreferrer" className="link">
        {children}
      </a>
    ) : (
      children
    ),
  // Loading an image would tell its host who read the question, and when.
  img: ({ alt }) => <span className="text-muted">[Image{alt ? `: ${alt}` : ""}]</span>
}

/** Markdown from an untrusted author. HTML stays text, images do not load, and links are web or mail links. */
export function Markdown({ children }: { children: string }) {
  return (
    <div className="markdown">
      <ReactMarkdown remarkPlugins={[remarkGfm]} urlTransform={safeUrl} components={components}>
        {children}
      </ReactMarkdown>
    </div>
  )
}

/** The words of the first paragraph of some Markdown, for a list row. */
export function MarkdownExcerpt({ children }: { children: string }) {
  return (
    <ReactMarkdown allowedElements={[]} unwrapDisallowed>
      {
        children
          .trim()
          .slice(0, 400)
          .split(/\n\s*\n/)[0]
      }
    </ReactMarkdown>
  )
}
