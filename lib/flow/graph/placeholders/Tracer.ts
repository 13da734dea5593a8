/** Follows values through the statements and expressions of a function. `calls.ts` says what each call does. */
import type * as Syntax from "acorn"
import { callMethod, callValue, construct, type Evaluator } from "./calls.ts"
import { childrenOf, isFunctionNode } from "./parse.ts"
import { blockScope, cellOf, functionScope } from "./scopes.ts"
import type { Test, Trace } from "./Trace.ts"
import {
  type Call,
  type Closure,
  constant,
  constantIn,
  container,
  exactItems,
  fieldOf,
  holdsPlaceholder,
  isPlaceholder,
  itemsOf,
  listOf,
  othersOf,
  placeholdersIn,
  type Scope,
  union,
  unknown,
  type Value
} from "./values.ts"

type Keyed = Syntax.Property | Syntax.AssignmentProperty | Syntax.MemberExpression

const isAbsent = (value: Value) => constantIn(value) !== undefined && constantIn(value)!.value == null

/** A variable that can change may do so where the trace does not look, so it never counts as a constant. */
const changeable = (value: Value) => (constantIn(value) ? unknown : value)

export class Tracer implements Evaluator {
  readonly trace: Trace
  #returned: Array<Value> = []

  constructor(trace: Trace) {
    this.trace = trace
  }

  /** Traces a call of a closure, and gives what it may return. `args` is a list. */
  enter(closure: Closure, args: Value, self: Value): Value {
    const { trace } = this
    const { node } = closure
    trace.uncalled.delete(closure)
    // Recursion is followed for two levels: the second shows what the first hands down.
    if (trace.stack.filter((outer) => outer === node).length >= 2) {
      trace.lose(args)
      return unknown
    }
    const [stack, returned] = [trace.stack, this.#returned]
    trace.stack = [...stack, node as Syntax.AnyNode]
    this.#returned = []
    const scope = functionScope(closure, args, self)
    this.#bindItems(node.params, args, scope)
    if (node.body.type === "BlockStatement") this.#run(node.body, scope)
    else this.#returned.push(this.#evaluate(node.body, scope))
    const result = union(this.#returned)
    ;[trace.stack, this.#returned] = [stack, returned]
    // Code that is not traced may call an inner function too, as it does a getter.
    if (closure.scope.parent) trace.lose(result)
    return result.length > 0 ? result : unknown
  }

  /** Traces the closures that were only handed on, such as a `map` callback, for the placeholders that they capture. */
  finish(): void {
    for (const [closure, state] of this.trace.uncalled) {
      Object.assign(this.trace, state)
      this.trace.runsLater ||= this.trace.runLater.has(closure)
      const result = this.enter(closure, unknown, unknown)
      if (!this.trace.runLater.has(closure)) continue
      this.trace.use(placeholdersIn(result), closure.node.body, closure.scope)
    }
  }

  /** Gives `true` if the statement always leaves the function. */
  #run(node: Syntax.AnyNode | null | undefined, scope: Scope): boolean {
    if (!node || !this.trace.mayGoOn()) return false
    switch (node.type) {
      case "BlockStatement":
        return this.#runAll(node.body, this.#block(node.body, scope))
      case "VariableDeclaration":
        for (const { id, init } of node.declarations) {
          const value = init ? this.#evaluate(init, scope) : unknown
          if (init || node.kind !== "var") this.#bind(id, node.kind === "const" ? value : changeable(value), scope)
        }
        return false
      case "ReturnStatement":
        this.#returned.push(node.argument ? this.#evaluate(node.argument, scope) : unknown)
        return true
      case "ThrowStatement":
        this.trace.lose(this.#evaluate(node.argument, scope))
        return true
      case "IfStatement":
        return this.#choose(node, scope, (arm) => this.#run(arm, scope))
      case "SwitchStatement":
        return this.#runSwitch(node, scope)
      case "WhileStatement":
      case "DoWhileStatement":
      case "ForStatement":
      case "ForInStatement":
      case "ForOfStatement":
        return this.#runLoop(node, scope)
      case "TryStatement":
        this.trace.maybe(() => this.#run(node.block, scope))
        if (node.handler) this.trace.maybe(() => this.#run(node.handler!.body, blockScope([node.handler!], scope)))
        return this.#run(node.finalizer, scope)
      case "LabeledStatement":
        this.trace.maybe(() => this.#run(node.body, scope))
        return false
      case "ExpressionStatement":
        this.#evaluate(node.expression, scope)
        return false
      case "ClassDeclaration":
        this.#evaluate(node, scope)
        return false
      default:
        return false
    }
  }

  #runAll(statements: ReadonlyArray<Syntax.AnyNode>, scope: Scope): boolean {
    return statements.some((statement) => this.#run(statement, scope))
  }

  #block(statements: ReadonlyArray<Syntax.AnyNode>, outer: Scope): Scope {
    const scope = blockScope(statements, outer)
    for (const node of statements) {
      if (node.type === "FunctionDeclaration") this.#bind(node.id!, this.#evaluate(node, scope), scope)
    }
    return scope
  }

  #runSwitch({ discriminant, cases }: Syntax.SwitchStatement, outer: Scope): boolean {
    this.#use(discriminant, outer)
    const scope = this.#block(
      cases.flatMap(({ consequent }) => consequent),
      outer
    )
    for (const { test, consequent } of cases) {
      if (test) this.#use(test, scope)
      this.trace.maybe(() => this.#runAll(consequent, scope))
    }
    return false
  }

  #runLoop(
    node:
      | Syntax.WhileStatement
      | Syntax.DoWhileStatement
      | Syntax.ForStatement
      | Syntax.ForInStatement
      | Syntax.ForOfStatement,
    outer: Scope
  ): boolean {
    const scope = blockScope(childrenOf(node), outer)
    let begin: () => unknown
    if ("left" in node) {
      const source = this.#use(node.right, scope, "object")
      const target = node.left.type === "VariableDeclaration" ? node.left.declarations[0]!.id : node.left
      begin = () => this.#bind(target, node.type === "ForOfStatement" ? itemsOf(source) : unknown, scope)
    } else {
      const init = "init" in node ? node.init : undefined
      if (init?.type === "VariableDeclaration") this.#run(init, scope)
      else if (init) this.#evaluate(init, scope)
      begin = () => node.test && this.#use(node.test, scope, "truthy")
    }
    // The second turn sees what the first has assigned.
    for (let turn = 0; turn < 2; turn++) {
      this.trace.maybe(() => {
        begin()
        this.#run(node.body, scope)
        if ("update" in node && node.update) this.#evaluate(node.update, scope)
      })
    }
    return false
  }

  /** Traces the arms of an `if` or a `?:`, or the only one that a constant leaves. */
  #choose(
    { test, consequent, alternate }: Syntax.IfStatement | Syntax.ConditionalExpression,
    scope: Scope,
    follow: (arm: Syntax.AnyNode) => boolean
  ): boolean {
    const known = constantIn(this.#use(test, scope, "truthy"))
    const arms = known ? [known.value ? consequent : alternate] : [consequent, alternate]
    return this.trace.oneOf(...arms.map((arm) => () => (arm ? follow(arm) : false)))
  }

  /** Evaluates an expression whose real value is needed. */
  #use(node: Syntax.AnyNode, scope: Scope, test?: Test): Value {
    const value = this.#evaluate(node, scope)
    this.trace.use(value, node, scope, test)
    return value
  }

  #evaluate(node: Syntax.AnyNode, scope: Scope): Value {
    const { trace } = this
    if (!trace.mayGoOn()) return unknown
    if (isFunctionNode(node)) {
      const closure: Closure = { kind: "closure", node, scope }
      const { stack, callers, isShared, runsLater } = trace
      trace.uncalled.set(closure, { stack, callers, isShared, runsLater })
      return [closure]
    }
    switch (node.type) {
      case "Literal":
        if (typeof node.value === "string" || typeof node.value === "number") trace.literals.add(node.value)
        return constant(node.value)
      case "Identifier": {
        const cell = cellOf(node.name, scope)
        if (cell) return cell.value.length > 0 ? cell.value : unknown
        if (node.name === "undefined") return constant(undefined)
        return trace.lookInto([trace.outerVariable(node.name, scope.source)])
      }
      case "ThisExpression":
        return cellOf("this", scope)?.value ?? unknown
      case "MemberExpression":
        return this.#member(node, scope)
      // A path through a missing value gives `undefined` when the flow runs, so `a?.b` is right as it stands.
      case "ChainExpression":
        return this.#evaluate(node.expression, scope)
      case "AwaitExpression":
        return this.#evaluate(node.argument, scope)
      case "SequenceExpression":
        return node.expressions.map((expression) => this.#evaluate(expression, scope)).at(-1)!
      case "ArrayExpression":
        return this.#list(node.elements, scope)
      case "ObjectExpression":
        return this.#object(node, scope)
      case "ConditionalExpression": {
        const values: Array<Value> = []
        this.#choose(node, scope, (arm) => values.push(this.#evaluate(arm, scope)) < 0)
        return union(values)
      }
      case "LogicalExpression":
        return this.#logical(node.operator, node.left, node.right, scope)
      case "UnaryExpression":
        return this.#unary(node, scope)
      case "BinaryExpression":
        return this.#binary(node, scope)
      case "TemplateLiteral":
        for (const expression of node.expressions) this.#use(expression, scope, "object")
        return unknown
      case "UpdateExpression":
        this.#use(node.argument, scope)
        this.#bind(node.argument, unknown, scope)
        return unknown
      case "AssignmentExpression":
        return this.#assignment(node, scope)
      case "CallExpression":
        return this.#call(node, node.callee, this.#list(node.arguments, scope), scope)
      case "TaggedTemplateExpression": {
        const args = [unknown, ...node.quasi.expressions.map((expression) => this.#evaluate(expression, scope))]
        return this.#call(node, node.tag, listOf(args), scope)
      }
      case "NewExpression":
        return construct(
          this.#evaluate(node.callee, scope),
          { node, scope, args: this.#list(node.arguments, scope) },
          this
        )
      default:
        for (const child of childrenOf(node)) trace.lose(this.#evaluate(child, scope))
        return unknown
    }
  }

  #member(node: Syntax.MemberExpression, scope: Scope): Value {
    const [owner, key] = [this.#evaluate(node.object, scope), this.#key(node, scope)]
    // Effect's functions count their arguments to tell `f(a, b)` from `f(b)(a)`.
    const counted = key === "length" && node.object.type === "Identifier" && node.object.name === "arguments"
    const items = counted ? exactItems(owner) : undefined
    return items ? constant(items.length) : this.#field(owner, key)
  }

  #field(owner: Value, key: string | undefined): Value {
    this.trace.lose(key === undefined ? itemsOf(owner) : othersOf(owner))
    return this.trace.lookInto(fieldOf(owner, key))
  }

  #call(node: Syntax.AnyNode, callee: Syntax.AnyNode, args: Value, scope: Scope): Value {
    const call: Call = { node, scope, args }
    if (callee.type !== "MemberExpression") return callValue(this.#evaluate(callee, scope), call, this)
    const receiver = this.#evaluate(callee.object, scope)
    this.trace.use(receiver, callee.object, scope, "object")
    return callMethod(receiver, this.#key(callee, scope), call, this)
  }

  #key(node: Keyed, scope: Scope): string | undefined {
    const key = node.type === "MemberExpression" ? node.property : node.key
    if (!node.computed && key.type === "Identifier") return key.name
    if (key.type === "PrivateIdentifier") return undefined
    const [only, second] = this.#use(key, scope)
    // `rules[kind](answer)` names its helper by an outer variable.
    const known = second
      ? undefined
      : only?.kind === "outer"
        ? only.read()
        : only?.kind === "constant"
          ? only
          : undefined
    return typeof known?.value === "string" || typeof known?.value === "number" ? String(known.value) : undefined
  }

  #list(elements: ReadonlyArray<Syntax.AnyNode | null>, scope: Scope): Value {
    const [placed, others]: [Array<Value>, Array<Value>] = [[], []]
    for (const element of elements) {
      if (element?.type !== "SpreadElement") {
        ;(others.length > 0 ? others : placed).push(element ? this.#evaluate(element, scope) : unknown)
        continue
      }
      const spread = this.#use(element.argument, scope, "object")
      const items = others.length === 0 ? exactItems(spread) : undefined
      if (items) placed.push(...items)
      else others.push(itemsOf(spread))
    }
    return listOf(placed, union(others))
  }

  #object({ properties }: Syntax.ObjectExpression, scope: Scope): Value {
    const [fields, others] = [new Map<string, Value>(), [] as Array<Value>]
    for (const property of properties) {
      if (property.type === "SpreadElement") {
        const spread = this.#use(property.argument, scope, "object")
        others.push(othersOf(spread))
        // What is spread may replace any field so far.
        for (const [key, value] of fields) fields.set(key, changeable(value))
        for (const owner of spread) {
          if (owner.kind === "container") for (const key of owner.fields.keys()) fields.set(key, fieldOf(spread, key))
        }
        continue
      }
      const [key, value] = [this.#key(property, scope), this.#evaluate(property.value, scope)]
      if (key === undefined) others.push(value)
      else fields.set(key, value)
    }
    if (fields.has("then")) for (const predicate of fields.get("if") ?? []) this.trace.runLater.add(predicate)
    return [container(false, fields, union(others))]
  }

  #logical(operator: string, left: Syntax.AnyNode, right: Syntax.AnyNode, scope: Scope): Value {
    const first = this.#use(left, scope, operator === "??" ? "fallback" : "truthy")
    const known = constantIn(first)
    if (known) {
      const goesOn = operator === "??" ? known.value == null : (operator === "&&") === Boolean(known.value)
      return goesOn ? this.#evaluate(right, scope) : first
    }
    let second = unknown
    this.trace.maybe(() => (second = this.#evaluate(right, scope)))
    return union([operator === "&&" ? unknown : first, second])
  }

  #unary({ operator, argument }: Syntax.UnaryExpression, scope: Scope): Value {
    if (operator === "delete" && argument.type === "MemberExpression") this.#bind(argument, unknown, scope)
    if (operator === "void" || operator === "delete") {
      this.#evaluate(argument, scope)
      return operator === "void" ? constant(undefined) : unknown
    }
    const test = operator === "!" ? "truthy" : operator === "typeof" ? "kind" : undefined
    const known = constantIn(this.#use(argument, scope, test))
    return known && operator === "!" ? constant(!known.value) : unknown
  }

  #binary(node: Syntax.BinaryExpression, scope: Scope): Value {
    const [left, right] = [this.#evaluate(node.left, scope), this.#evaluate(node.right, scope)]
    const isEquality = /^[=!]==?$/.test(node.operator)
    const testAgainst = (operand: Value): Test | undefined =>
      node.operator === "instanceof" ? "object" : isEquality && isAbsent(operand) ? "missing" : undefined
    this.trace.use(left, node.left, scope, testAgainst(right))
    this.trace.use(right, node.right, scope, testAgainst(left))
    const [one, other] = [constantIn(left), constantIn(right)]
    if (typeof one?.value === "number" && typeof other?.value === "number") {
      const order = one.value < other.value ? "<" : one.value > other.value ? ">" : "="
      if (/^[<>]=?$/.test(node.operator)) return constant(node.operator.includes(order))
    }
    if (!isEquality || !one || !other) return unknown
    const isLoose = node.operator.length === 2
    // Minifiers write `==` only between equal types or beside `null`. Any other is left undecided.
    if (isLoose && typeof one.value !== typeof other.value && !isAbsent(left) && !isAbsent(right)) return unknown
    const isEqual = one.value === other.value || (isLoose && isAbsent(left) && isAbsent(right))
    return constant(isEqual === node.operator.startsWith("="))
  }

  #assignment({ operator, left, right }: Syntax.AssignmentExpression, scope: Scope): Value {
    let value = unknown
    if (operator === "=") value = this.#evaluate(right, scope)
    else if (["&&=", "||=", "??="].includes(operator)) value = this.#logical(operator.slice(0, 2), left, right, scope)
    else for (const operand of [left, right]) this.#use(operand, scope)
    // The trace does not always meet an assignment in the order in which it runs.
    this.trace.lose(value)
    this.#bind(left, changeable(value), scope)
    return value
  }

  /** Gives a value to a variable, a field or a destructuring pattern. */
  #bind(target: Syntax.AnyNode, value: Value, scope: Scope): void {
    const { trace } = this
    switch (target.type) {
      case "Identifier": {
        const cell = cellOf(target.name, scope)
        if (cell) trace.assign(cell, value)
        else trace.hasLeak ||= holdsPlaceholder(value)
        return
      }
      case "MemberExpression":
        return this.#setField(this.#evaluate(target.object, scope), this.#key(target, scope), value)
      case "AssignmentPattern": {
        // A default is a test for `undefined`, and the code that has one is plainly meant for any value.
        const owner = trace.stack.at(-1)
        const isParameter = owner !== undefined && "params" in owner && owner.params.includes(target)
        trace.use(union([value, unknown]), target, scope, isParameter ? "default" : "fallback")
        const known = constantIn(value)
        if (known && known.value !== undefined) return this.#bind(target.left, value, scope)
        const fallback = this.#evaluate(target.right, scope)
        return this.#bind(
          target.left,
          known ? fallback : value.every(isPlaceholder) ? value : union([value, fallback]),
          scope
        )
      }
      case "ArrayPattern":
        trace.use(value, target, scope, "object")
        return this.#bindItems(target.elements, value, scope)
      case "ObjectPattern":
        return this.#bindFields(target, value, scope)
      default:
    }
  }

  #bindItems(targets: ReadonlyArray<Syntax.Pattern | null>, list: Value, scope: Scope): void {
    const items = exactItems(list)
    for (const [index, target] of targets.entries()) {
      if (target?.type === "RestElement") {
        const rest = items && listOf(items.slice(index))
        this.#bind(target.argument, rest ?? (index === 0 ? list : listOf([], itemsOf(list))), scope)
      } else if (target) {
        const isMissing = items !== undefined && index >= items.length
        this.#bind(target, isMissing ? constant(undefined) : fieldOf(list, String(index)), scope)
      }
    }
  }

  #bindFields({ properties }: Syntax.ObjectPattern, value: Value, scope: Scope): void {
    const taken = new Set<string | undefined>()
    for (const property of properties) {
      if (property.type === "RestElement") {
        this.trace.use(value, property, scope, "object")
        const keys = value.flatMap((owner) => (owner.kind === "container" ? [...owner.fields.keys()] : []))
        const rest = keys.filter((key) => !taken.has(key)).map((key) => [key, fieldOf(value, key)] as const)
        this.#bind(property.argument, [container(false, rest, othersOf(value))], scope)
      } else {
        const key = this.#key(property, scope)
        taken.add(key)
        this.#bind(property.value, this.#field(value, key), scope)
      }
    }
  }

  #setField(owners: Value, key: string | undefined, value: Value): void {
    for (const owner of owners) {
      if (owner.kind !== "container") {
        this.trace.hasLeak ||= holdsPlaceholder(value)
      } else if (key === undefined || (owner.isList && !owner.fields.has(key))) {
        this.trace.assign(owner.others, union([owner.others.value, value]))
      } else {
        if (!owner.fields.has(key)) owner.fields.set(key, { value: unknown })
        const cell = owner.fields.get(key)!
        this.trace.assign(cell, owners.length > 1 ? union([cell.value, value]) : value)
      }
    }
  }
}
