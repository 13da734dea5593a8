/** The names by which people, groups and tokens are known in assignees and in records. */

/** Addresses and groups' names are compared in this form. */
export const fold = (name: string): string => name.trim().normalize().toLowerCase()

/** Whoever opens the link that a new Signalbox prints, until they give an address of their own. */
export const firstAdmin = { name: "admin", email: "admin@signalbox.invalid" }

export const personName = ({ email }: { readonly email: string }): string =>
  email === firstAdmin.email ? firstAdmin.name : email

/** No address holds a colon, so a token cannot pass for a person. */
export const tokenPrefix = "token:"
