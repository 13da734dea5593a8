/** A database URL in the wrong place on a command line is quoted back in the complaint. This hides its password. */
export const withoutPasswords = (text: string): string =>
  text.replaceAll(/(postgres(?:ql)?:\/+[^:/\s]*:)[^\n]*@/gi, "$1***@").replaceAll(/([?&]password=)[^&\s"]*/gi, "$1***")
