type Present<Fields> = {
  [Key in keyof Fields as Extract<Fields[Key], null | undefined> extends never ? Key : never]: Fields[Key]
} & {
  [Key in keyof Fields as Extract<Fields[Key], null | undefined> extends never ? never : Key]?: NonNullable<Fields[Key]>
}

/** Leaves out the fields that are null or undefined. It is not for users' values, where null means something. */
export const present = <const Fields extends object>(fields: Fields) =>
  Object.fromEntries(
    Object.entries(fields).filter(([, value]) => value !== null && value !== undefined)
  ) as Present<Fields>
