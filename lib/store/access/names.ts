/** The names by which people, groups and tokens are known in assignees and in records. */

/** Addresses and groups' names are compared in this form. */
export const fold = (name: string): string => name.trim().normalize().toLowerCase()

/** Whoever opens the link that a new Signalbox prints, until they give an address of their own. */
export const firstAdmin = { name: "admin", email: "admin@signalbox.invalid" }

export const personName = ({ email }: { readonly email: string }): string =>
  email === firstAdmin.email ? firstAdmin.name : email

/** No address holds a colon, so a token cannot pass for a person. */
export const tokenPrefix = "token:"

/** Marks someone whom an embedding app vouches for, so that they cannot pass for an account. */
export const appPrefix = "app:"

/** The address of a person, whether an account or an app vouches for them. Any other name is given as it is. */
export const addressOf = (name: string): string =>
  name.startsWith(appPrefix) && name.includes("@") ? name.slice(appPrefix.length) : name

/** Whether an app may give this name to a person or a group. */
export const isPlainName = (name: string): boolean => /^[^\p{Cc}\p{Cs}\p{Bidi_Control}]{1,254}$/u.test(name)
