/** The record of which step has had which workspace. A restore goes by it, so that it undoes only that step's writes. */
import type { PrismaClient, Transaction } from "../database/Database.ts"
import type { WorkspaceSpell as Spell } from "../generated/sqlite/client.ts"

export type { Spell }

/** A workspace, as records name it. */
export type Site = Pick<Spell, "home" | "directory">

/** Oldest first. */
export const spellsIn = (client: PrismaClient, site: Site): Promise<Array<Spell>> =>
  client.workspaceSpell.findMany({ where: site, orderBy: { position: "asc" } })

/** Each run that has spells in this home, with their directories. */
export const workspacesInUse = (
  client: PrismaClient,
  home: string
): Promise<Array<Pick<Spell, "runNo" | "directory">>> =>
  client.workspaceSpell.findMany({
    where: { home },
    distinct: ["runNo", "directory"],
    select: { runNo: true, directory: true }
  })

export const beginSpell =
  (spell: Omit<Spell, "position" | "after" | "changed" | "lost" | "company">, company: () => ReadonlyArray<unknown>) =>
  async (tx: Transaction) => {
    const { _max } = await tx.workspaceSpell.aggregate({
      where: { directory: spell.directory },
      _max: { position: true }
    })
    const create = { ...spell, position: (_max.position ?? 0) + 1, company: JSON.stringify(company()) }
    await tx.workspaceSpell.upsert({ where: { id: spell.id }, create, update: {} })
  }

/** Another step is about to write beside those that have the directory now. */
export const shareSpells = (site: Site, writes: unknown) => async (tx: Transaction) => {
  for (const { id, company } of await tx.workspaceSpell.findMany({ where: { ...site, after: null } })) {
    const joined = [...(JSON.parse(company) as ReadonlyArray<unknown>), writes]
    await tx.workspaceSpell.update({ where: { id }, data: { company: JSON.stringify(joined) } })
  }
}

export const endSpell = (id: string, after: string, changed: ReadonlyArray<string>) => async (tx: Transaction) => {
  await tx.workspaceSpell.updateMany({ where: { id }, data: { after, changed: JSON.stringify(changed) } })
}

export const loseSpell = (id: string) => async (tx: Transaction) => {
  await tx.workspaceSpell.updateMany({ where: { id }, data: { lost: true } })
}

export const forgetSpells = (spells: ReadonlyArray<Pick<Spell, "id">>) => async (tx: Transaction) => {
  await tx.workspaceSpell.deleteMany({ where: { id: { in: spells.map(({ id }) => id) } } })
}
