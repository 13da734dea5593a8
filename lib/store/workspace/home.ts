/** The name of the folder for this database's workspaces. Two databases in one directory must not share them. */
import type { PrismaClient, Transaction } from "../database/Database.ts"

const where = { name: "workspaceHome" }

export const findHomeName = async (client: PrismaClient): Promise<string | undefined> =>
  (await client.setting.findUnique({ where }))?.value

export const ensureHomeName = async (tx: Transaction): Promise<string> =>
  (await tx.setting.upsert({ where, create: { ...where, value: crypto.randomUUID().slice(0, 8) }, update: {} })).value
