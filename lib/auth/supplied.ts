/** Callers whom an embedding app vouches for. They have no account, and get nothing from one with the same address. */
import * as z from "zod"
import { appPrefix, fold, isPlainName } from "../store/access/names.ts"
import type { Principal } from "./Principal.ts"

/** Someone whom your app has signed in, or a part of your app that acts by itself. */
export interface Caller {
  /** An email address, to which questions can be assigned, or any other id. It is recorded as `app:<identity>`. */
  readonly identity: string
  /** Only an account or a token can be an admin. */
  readonly role: "viewer" | "approver" | "operator"
  /** The groups whose questions they may answer. */
  readonly groups?: ReadonlyArray<string> | undefined
}

const plainName = z.string().trim().refine(isPlainName, "It needs 1 to 254 characters, and no control characters")

const shape = z.object({
  identity: plainName,
  role: z.enum(["viewer", "approver", "operator"]),
  // With an @, a group would be given the questions of the person who has that address.
  groups: z.array(plainName.regex(/^[^@]+$/, "A group's name cannot be empty or hold an @")).default([])
})

/** Throws a TypeError for what is no caller. */
export const asSupplied = (caller: Caller): Principal => {
  const { data, error } = shape.safeParse(caller)
  if (error) throw new TypeError(`Signalbox was given a caller that is not valid:\n${z.prettifyError(error)}`)
  const name = appPrefix + (data.identity.includes("@") ? fold(data.identity) : data.identity)
  return { name, person: name, role: data.role, groups: data.groups }
}

export type Supplier = () => Promise<Principal | undefined>

// Kept beside the headers and not in them, so that nothing which a client sends can claim to be supplied.
const suppliers = new WeakMap<Headers, Supplier>()

/** Has `supplier` say who this request is from, unless it holds one of Signalbox's tokens. Sessions do not count. */
export const supply = (request: Request, supplier: Supplier): Request => {
  suppliers.set(request.headers, supplier)
  return request
}

export const suppliedFor = (headers: Headers): Supplier | undefined => suppliers.get(headers)
