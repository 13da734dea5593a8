/** Stands in for `node:test` in a sample, so that a test of the sample's that fails also fails the one that runs it. */
type Body = () => unknown

const tests: Array<Body> = []
const cleanups: Array<Body> = []

export const test = (_name: string, body: Body) => void tests.push(body)
export const after = (body: Body) => void cleanups.push(body)

export const runDeclared = async () => {
  try {
    for (const body of tests.splice(0)) await body()
  } finally {
    for (const body of cleanups.splice(0)) await body()
  }
}
