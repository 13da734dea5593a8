/** How a run and its retry lead to each other. */
import { ArrowUpRight, RotateCcw } from "lucide-react"
import Link from "next/link"
import type { NodeDetail, RetryLink, Run } from "../../lib/api/client.ts"
import { actionName } from "../text/words.ts"
import { ButtonLink } from "../ui/Button.tsx"
import { Notice } from "../ui/Notice.tsx"
import { Moment } from "../ui/Time.tsx"
import { urls } from "../urls.ts"

const from = ({ from: { action } }: RetryLink) => (action ? `from “${actionName(action)}”` : "from where it failed")

function LinkNotice({ link, title, other, href }: { link: RetryLink; title: string; other: string; href: string }) {
  const open = (
    <ButtonLink href={href} icon={ArrowUpRight}>
      Open the {other}
    </ButtonLink>
  )
  return (
    <Notice tone="neutral" icon={RotateCcw} title={title} action={!link.isDeleted && open}>
      <p>
        By {link.by}, on <Moment at={link.at} />.{link.isDeleted && ` The ${other} has been deleted.`}
      </p>
    </Notice>
  )
}

export function RetriedNotice({ link }: { link: RetryLink }) {
  return <LinkNotice link={link} title={`This run was retried ${from(link)}`} other="retry" href={urls.run(link.id)} />
}

export function RetryOfNotice({ link }: { link: RetryLink }) {
  const title = `This run retries an earlier one ${from(link)}`
  return <LinkNotice link={link} title={title} other="earlier run" href={urls.run(link.id, link.from)} />
}

/** Where a step's result came from, if not simply from running here. */
export function Origin({ run, node: { keptFrom, answeredBy, answeredAt } }: { run: Run; node: NodeDetail }) {
  const earlier = "the earlier run"
  return (
    <>
      {keptFrom !== undefined && (
        <p className="text-muted">
          It was kept from{" "}
          {run.retryOf?.isDeleted ? (
            earlier
          ) : (
            <Link href={urls.run(keptFrom)} prefetch={false} className="link">
              {earlier}
            </Link>
          )}
          , and did not run again.
        </p>
      )}
      {answeredBy !== undefined && (
        <p className="wrap-anywhere">
          Answered by <b className="font-semibold">{answeredBy}</b> on <Moment at={answeredAt!} />
        </p>
      )}
    </>
  )
}
