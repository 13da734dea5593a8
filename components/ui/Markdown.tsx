import ReactMarkdown, { type Components } from "react-markdown"
import remarkGfm from "remark-gfm"
import { fillMarks, withMarks } from "../text/literalParts.ts"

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

interface Props {
  readonly children: string
  /** The same text in parts, of which every second is a value that is shown as it is. */
  readonly parts?: ReadonlyArray<string> | undefined
}

/** Markdown from an untrusted author. HTML stays text, images do not load, and links are web or mail links. */
export function Markdown({ children, parts }: Props) {
  return (
    <div className="markdown">
      <ReactMarkdown
        remarkPlugins={parts ? [remarkGfm, [fillMarks, parts]] : [remarkGfm]}
        urlTransform={safeUrl}
        components={components}
      >
        {parts ? withMarks(parts) : children}
      </ReactMarkdown>
    </div>
  )
}

/** The words of the first paragraph of some Markdown, for a list row. */
export function MarkdownExcerpt({ children, parts }: Props) {
  return (
    <ReactMarkdown
      remarkPlugins={parts ? [[fillMarks, parts.map((part) => part.slice(0, 400))]] : []}
      allowedElements={[]}
      unwrapDisallowed
    >
      {
        (parts ? withMarks(parts) : children)
          .trim()
          .slice(0, 400)
          .split(/\n\s*\n/)[0]
      }
    </ReactMarkdown>
  )
}
