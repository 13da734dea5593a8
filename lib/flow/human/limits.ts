/** The bounds on a question and its answer. A size in bytes is that of the value written as JSON, in UTF-8. */

/** How many answers a task takes before it gives up, unless it says otherwise. */
export const defaultMaxAttempts = 10
/** The highest `maxAttempts` that a task may declare. */
export const maxAttemptBudget = 1_000
/** The size of a task's name. */
export const maxTaskNameBytes = 1_024
/** The size of a prompt. */
export const maxPromptBytes = 64 * 1024
/** How many options a `select` may offer. */
export const maxOptions = 256
/** The size of one option. */
export const maxOptionBytes = 4 * 1024

/** How far schemas may nest. The root is at depth zero. */
export const maxSchemaDepth = 32
/** How many schemas one question may hold, nested ones included. */
export const maxSchemaNodes = 512
/** How many JSON values a schema may hold in `enum`, `const`, `default`, `examples` and `required` together. */
export const maxSchemaValueNodes = 10_000
/** How far one of those values may nest. */
export const maxSchemaValueDepth = 64
/** The size of a question's schema. */
export const maxSchemaBytes = 256 * 1024

/** How many JSON values an answer may hold, itself included. */
export const maxAnswerNodes = 10_000
/** The size of an answer. */
export const maxAnswerBytes = 256 * 1024
/** How far an answer may nest. The answer itself is at depth zero. */
export const maxAnswerDepth = 64

/** The size of one string in a schema or an answer. */
export const maxJsonStringBytes = 128 * 1024
/** The size of one key in a schema or an answer. */
export const maxJsonKeyBytes = 4 * 1024
/** How many members one array or object may have. */
export const maxJsonMembers = 10_000

/** The length at which the reason for a refusal is cut short. */
export const maxDiagnosticChars = 512
/** The total length of the reasons that a failed task keeps. */
export const maxRetainedRejectionChars = 8_192

/** The most people and groups that one question may be assigned to. */
export const maxAssignees = 100
