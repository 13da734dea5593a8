/** What a schema says about the names of fields, and which names look like slips of others. */
import * as SchemaAST from "effect/SchemaAST"
import {
  isWithoutFields,
  mayBe,
  membersOf,
  structOf,
  type Types,
  writtenFields
} from "../../../../flow/graph/placeholders/resultTypes.ts"

/** Whether one letter added, dropped or changed, or two swapped, make one name of the other. */
const isOneSlipApart = (a: string, b: string): boolean => {
  let at = 0
  while (at < a.length && a[at] === b[at]) at++
  const [x, y] = [a.slice(at), b.slice(at)]
  const isSwapped = x[0] === y[1] && x[1] === y[0] && x.slice(2) === y.slice(2)
  return isSwapped || x.slice(1) === y.slice(1) || x.slice(1) === y || x === y.slice(1)
}

const fold = (name: string) => name.toLowerCase().replaceAll(/[-_]/g, "")

/** The known name that was most likely meant. Short names have too many neighbours to tell. */
export const meantBy = (given: string, known: ReadonlyArray<string>): string | undefined =>
  known.find((name) => fold(name) === fold(given) || (name.length >= 4 && isOneSlipApart(fold(given), fold(name))))

export interface Field {
  readonly name: string
  readonly types: Types
  /** A call that leaves it out, or gives it `undefined`, cannot run. */
  readonly isRequired: boolean
}

const isMissing = ({ _tag }: SchemaAST.AST) => _tag === "Null" || _tag === "Undefined"

/** Every field that a value of these types can have. It gives nothing if the types allow any other, as a record does. */
export const fieldsOf = (types: Types): ReadonlyArray<Field> | undefined => {
  const structs = types.filter((type) => !isMissing(type)).map(structOf)
  const isClosed = (struct: SchemaAST.Objects | undefined): struct is SchemaAST.Objects =>
    struct !== undefined && struct.indexSignatures.length === 0
  if (structs.length === 0 || !structs.every(isClosed)) return undefined
  const all = structs.flatMap(({ propertySignatures }) => propertySignatures)
  if (all.length === 0) return undefined
  return [...new Set(all.map(({ name }) => name))].map((name) => {
    const declared = all.filter((field) => field.name === name).map(({ type }) => type)
    const members = declared.flatMap(membersOf)
    const mayBeLeftOut = (type: SchemaAST.AST) => SchemaAST.isOptional(type) || type.context?.constructorDefault
    const isRequired = declared.length === structs.length && !declared.some(mayBeLeftOut) && !mayBe(members, undefined)
    return { name: String(name), types: members, isRequired }
  })
}

/** The same, for a value that is read. An instance of a class may have getters and methods that no schema shows. */
export const readableFieldsOf = (types: Types) =>
  types.some(({ _tag }) => _tag === "Declaration") ? undefined : fieldsOf(types)

/** The fields that any member of a union has, where `key` is read of it. It gives nothing if a member may have others. */
export const fieldsOfAnyMember = (types: Types, key: string): ReadonlyArray<Field> | undefined => {
  const declared = types.filter((type) => !writtenFields.has(type) && !isWithoutFields(type, key) && !isMissing(type))
  const fields = declared.length > 0 ? readableFieldsOf(declared) : []
  if (!fields) return undefined
  const written = new Set(types.flatMap((type) => writtenFields.get(type) ?? []))
  const others = [...written].filter((name) => !namesOf(fields).includes(name))
  const all = [...fields, ...others.map((name) => ({ name, types: [], isRequired: false }))]
  return all.length > 0 ? all : undefined
}

export const namesOf = (fields: ReadonlyArray<Field>): ReadonlyArray<string> => fields.map(({ name }) => name)

/** Ends a sentence about a field that is not there. */
export const hintFor = (given: string, fields: ReadonlyArray<Field>): string => {
  const meant = meantBy(given, namesOf(fields))
  return meant ? `Did you mean "${meant}"?` : `Its fields are: ${namesOf(fields).join(", ")}.`
}

/** A wider object than the schema asks for is allowed, so an unknown key counts only as a slip of one that is left out. */
export const findMisspeltKey = (keys: ReadonlyArray<string>, fields: ReadonlyArray<Field>) => {
  const names = namesOf(fields)
  const absent = names.filter((name) => !keys.includes(name))
  return keys.find((key) => !names.includes(key) && meantBy(key, absent) !== undefined)
}
