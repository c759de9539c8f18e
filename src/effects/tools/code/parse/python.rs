//! Python's syntax tree into ours. After a syntax error, ruff's parser goes on with the next statement.

use std::rc::Rc;

use ruff_python_ast::{self as ast, BoolOp, CmpOp, Expr, InterpolatedStringElement, PySourceType, Stmt};

use super::gaps;
use crate::effects::tools::code::tree::{Binding, Function, MAX_DEPTH, Node, Operator};

pub fn parse(code: &str) -> Node {
    let parsed = ruff_python_parser::parse_unchecked_source(code, PySourceType::Python);
    Lowering::default().block(parsed.suite())
}

#[derive(Default)]
struct Lowering<'a> {
    depth: usize,
    /// The names that the current function has declared `global` or `nonlocal`.
    outer: Vec<&'a str>,
}

impl<'a> Lowering<'a> {
    fn deeper(&mut self, lower: impl FnOnce(&mut Self) -> Node) -> Node {
        self.depth += 1;
        let node = if self.depth > MAX_DEPTH { Node::UNKNOWN } else { lower(self) };
        self.depth -= 1;
        node
    }

    fn block(&mut self, body: &'a [Stmt]) -> Node {
        self.deeper(|this| Node::Block(body.iter().map(|statement| this.statement(statement)).collect()))
    }

    fn assign(&mut self, target: &'a Expr, value: Node) -> Node {
        let is_outer = target.as_name_expr().is_some_and(|name| self.outer.contains(&name.id.as_str()));
        Node::assign(
            if is_outer { Binding::Outer } else { Binding::Function },
            self.expression(target),
            value,
        )
    }

    fn statement(&mut self, statement: &'a Stmt) -> Node {
        let define = |name: &str, value| Node::assign(Binding::Function, Node::name(name), value);
        match statement {
            Stmt::Expr(it) => self.expression(&it.value),
            Stmt::Assign(it) => {
                let value = self.expression(&it.value);
                it.targets.iter().take(MAX_DEPTH).fold(value, |value, target| self.assign(target, value))
            }
            Stmt::AnnAssign(it) => {
                let value = it.value.as_ref().map_or(Node::UNKNOWN, |value| self.expression(value));
                self.assign(&it.target, value)
            }
            Stmt::AugAssign(it) => {
                let value = self.binary(it.op, &it.target, &it.value);
                self.assign(&it.target, value)
            }
            Stmt::FunctionDef(it) => {
                let outer = std::mem::take(&mut self.outer);
                let body = self.block(&it.body);
                self.outer = outer;
                define(&it.name, self.function(&it.name, Some(&it.parameters), body, &it.decorator_list))
            }
            Stmt::ClassDef(it) => {
                let base = self.optional(it.bases().first());
                define(&it.name, Node::Class(Box::new([Node::text(&it.name), base, self.block(&it.body)])))
            }
            Stmt::Return(it) => Node::Return(Box::new(self.optional(it.value.as_deref()))),
            Stmt::For(it) => {
                let each =
                    Node::each(self.expression(&it.target), self.expression(&it.iter), self.block(&it.body));
                Node::Block(vec![each, self.block(&it.orelse)])
            }
            Stmt::While(it) => Node::repeat(self.expression(&it.test), self.block(&it.body)),
            Stmt::If(it) => {
                let clauses = it.elif_else_clauses.iter().take(MAX_DEPTH).rev();
                let otherwise = clauses.fold(Node::Nothing, |otherwise, clause| match &clause.test {
                    Some(test) => Node::branch(self.expression(test), self.block(&clause.body), otherwise),
                    None => self.block(&clause.body),
                });
                Node::branch(self.expression(&it.test), self.block(&it.body), otherwise)
            }
            Stmt::Match(it) => {
                it.cases.iter().take(MAX_DEPTH).rev().fold(Node::Nothing, |otherwise, case| {
                    let test = match &case.pattern {
                        ast::Pattern::MatchValue(wanted) => Node::binary(
                            Operator::Equal,
                            self.expression(&it.subject),
                            self.expression(&wanted.value),
                        ),
                        _ => Node::UNKNOWN,
                    };
                    Node::branch(test, self.block(&case.body), otherwise)
                })
            }
            Stmt::With(it) => {
                let mut nodes = Vec::new();
                for item in &it.items {
                    let value = self.expression(&item.context_expr);
                    nodes.push(Node::assign(
                        Binding::Function,
                        self.optional(item.optional_vars.as_deref()),
                        value,
                    ));
                }
                nodes.push(self.block(&it.body));
                Node::Block(nodes)
            }
            Stmt::Try(it) => {
                let body = Node::Block(vec![self.block(&it.body), self.block(&it.orelse)]);
                let handlers = it.handlers.iter().map(|ast::ExceptHandler::ExceptHandler(handler)| {
                    Node::branch(Node::UNKNOWN, self.block(&handler.body), Node::Nothing)
                });
                Node::Try(Box::new([body, Node::Block(handlers.collect()), self.block(&it.finalbody)]))
            }
            Stmt::Raise(it) => Node::Block(vec![self.optional(it.exc.as_deref()), Node::Throw]),
            Stmt::Assert(it) => Node::branch(self.expression(&it.test), Node::Nothing, Node::Throw),
            Stmt::Break(_) | Stmt::Continue(_) => Node::Jump,
            Stmt::Import(it) => {
                let import = |name: &str| Node::import(Node::text(name));
                let aliases =
                    it.names.iter().map(|alias| match (&alias.asname, alias.name.split_once('.')) {
                        (None, Some((top, _))) => {
                            Node::Block(vec![import(&alias.name), define(top, import(top))])
                        }
                        (name, _) => define(name.as_ref().unwrap_or(&alias.name), import(&alias.name)),
                    });
                Node::Block(aliases.collect())
            }
            Stmt::ImportFrom(it) => {
                let module =
                    ".".repeat(it.level as usize) + it.module.as_ref().map_or("", |name| name.as_str());
                let targets = it.names.iter().map(|alias| match alias.name.as_str() {
                    "*" => Node::Nothing.spread(),
                    name => {
                        Node::pair(Node::text(name), Node::name(alias.asname.as_ref().unwrap_or(&alias.name)))
                    }
                });
                Node::assign(
                    Binding::Function,
                    Node::Record(targets.collect()),
                    Node::import(Node::text(&module)),
                )
            }
            Stmt::Global(ast::StmtGlobal { names, .. }) | Stmt::Nonlocal(ast::StmtNonlocal { names, .. }) => {
                self.outer.extend(names.iter().map(ast::Identifier::as_str));
                Node::Nothing
            }
            _ => Node::Nothing,
        }
    }

    fn function(
        &mut self,
        name: &str,
        parameters: Option<&'a ast::Parameters>,
        body: Node,
        decorators: &'a [ast::Decorator],
    ) -> Node {
        let parameters = parameters.into_iter().flatten().filter_map(|parameter| {
            let name = Node::name(parameter.name());
            let is_keywords = parameters?.kwarg.as_ref().is_some_and(|rest| rest.name == *parameter.name());
            Some(match (parameter.is_variadic(), is_keywords) {
                (true, true) => name.or_default(Some(Node::UNKNOWN)),
                (true, false) => name.spread(),
                _ => name.or_default(parameter.default().map(|default| self.expression(default))),
            })
        });
        let parameters = parameters.collect();
        let decorators = self.all(decorators.iter().map(|decorator| &decorator.expression));
        Node::Function(Rc::new(Function { name: name.into(), parameters, body, decorators }))
    }

    fn all(&mut self, expressions: impl IntoIterator<Item = &'a Expr>) -> Vec<Node> {
        expressions.into_iter().map(|expression| self.expression(expression)).collect()
    }

    fn optional(&mut self, expression: Option<&'a Expr>) -> Node {
        expression.map_or(Node::Nothing, |expression| self.expression(expression))
    }

    fn expression(&mut self, expression: &'a Expr) -> Node {
        self.deeper(|this| this.lower(expression))
    }

    fn lower(&mut self, expression: &'a Expr) -> Node {
        match expression {
            Expr::Name(it) => gaps::name(&it.id),
            Expr::StringLiteral(it) => gaps::text(it.value.to_str()),
            Expr::BytesLiteral(it) => {
                gaps::text(&String::from_utf8_lossy(&it.value.bytes().collect::<Vec<_>>()))
            }
            Expr::NumberLiteral(it) => {
                it.value.as_int().and_then(ast::Int::as_i64).map_or(Node::UNKNOWN, Node::Number)
            }
            Expr::BooleanLiteral(it) => Node::Bool(it.value),
            Expr::NoneLiteral(_) => Node::Nothing,
            Expr::FString(it) => {
                Node::Template(it.value.iter().map(|part| self.interpolated(part)).collect())
            }
            Expr::List(ast::ExprList { elts, .. })
            | Expr::Tuple(ast::ExprTuple { elts, .. })
            | Expr::Set(ast::ExprSet { elts, .. }) => Node::List(self.all(elts)),
            Expr::Dict(it) => {
                Node::Record(it.items.iter().map(|item| self.entry(item.key.as_ref(), &item.value)).collect())
            }
            Expr::Starred(it) => self.expression(&it.value).spread(),
            Expr::Attribute(it) => self.expression(&it.value).field(&it.attr),
            Expr::Subscript(it) => match (self.expression(&it.value), &*it.slice) {
                (list, Expr::Slice(range)) => {
                    let bounds = [&range.lower, &range.upper].map(|bound| self.optional(bound.as_deref()));
                    list.field("slice").call(bounds.into(), it.range.start().into())
                }
                (value, key) => value.index(self.expression(key)),
            },
            Expr::Call(it) => {
                let mut arguments = self.all(&it.arguments.args);
                for keyword in &it.arguments.keywords {
                    let name = keyword.arg.as_ref().map_or(Node::UNKNOWN, |name| Node::text(name));
                    arguments.push(Node::pair(name, self.expression(&keyword.value)));
                }
                self.expression(&it.func).call(arguments, it.arguments.range.start().into())
            }
            Expr::BinOp(it) => self.binary(it.op, &it.left, &it.right),
            Expr::BoolOp(it) => {
                let operator = if it.op == BoolOp::And { Operator::And } else { Operator::Or };
                let values = self.all(it.values.iter().take(MAX_DEPTH)).into_iter();
                values.reduce(|left, right| Node::binary(operator, left, right)).unwrap_or(Node::UNKNOWN)
            }
            Expr::UnaryOp(it) => match (it.op, self.expression(&it.operand)) {
                (ast::UnaryOp::Not, operand) => operand.not(),
                (ast::UnaryOp::USub, Node::Number(number)) => Node::Number(number.saturating_neg()),
                (_, operand) => Node::Other(vec![operand]),
            },
            Expr::Compare(it) => match (&*it.ops, &*it.comparators) {
                ([operator], [right]) => {
                    compare(*operator, self.expression(&it.left), self.expression(right))
                }
                _ => Node::Other(self.all([&*it.left].into_iter().chain(&it.comparators))),
            },
            Expr::Named(it) => {
                let value = self.expression(&it.value);
                self.assign(&it.target, value)
            }
            Expr::If(it) => Node::branch(
                self.expression(&it.test),
                self.expression(&it.body),
                self.expression(&it.orelse),
            ),
            Expr::Lambda(it) => {
                let body = Node::Return(Box::new(self.expression(&it.body)));
                self.function("", it.parameters.as_deref(), body, &[])
            }
            Expr::ListComp(ast::ExprListComp { elt, generators, .. })
            | Expr::SetComp(ast::ExprSetComp { elt, generators, .. })
            | Expr::Generator(ast::ExprGenerator { elt, generators, .. }) => {
                self.comprehension(elt, generators)
            }
            Expr::DictComp(it) => Node::Other(vec![self.comprehension(&it.value, &it.generators)]),
            Expr::Await(it) => self.expression(&it.value),
            // A fixture or a context manager gives its value this way, and goes on to clean up.
            Expr::Yield(it) => {
                Node::assign(Binding::Function, Node::name("yield"), self.optional(it.value.as_deref()))
            }
            Expr::YieldFrom(it) => Node::Other(vec![self.expression(&it.value)]),
            _ => Node::UNKNOWN,
        }
    }

    fn entry(&mut self, key: Option<&'a Expr>, value: &'a Expr) -> Node {
        match key {
            Some(key) => Node::pair(self.expression(key), self.expression(value)),
            None => self.expression(value).spread(),
        }
    }

    fn interpolated(&mut self, part: &'a ast::FStringPart) -> Node {
        let elements = match part {
            ast::FStringPart::Literal(literal) => return gaps::text(&literal.value),
            ast::FStringPart::FString(string) => string.elements.iter(),
        };
        let pieces = elements.map(|element| match element {
            InterpolatedStringElement::Literal(literal) => gaps::text(&literal.value),
            InterpolatedStringElement::Interpolation(it) if it.format_spec.is_none() => {
                self.expression(&it.expression)
            }
            InterpolatedStringElement::Interpolation(it) => {
                Node::Other(vec![self.expression(&it.expression)])
            }
        });
        Node::Template(pieces.collect())
    }

    fn binary(&mut self, operator: ast::Operator, left: &'a Expr, right: &'a Expr) -> Node {
        let (left, right) = (self.expression(left), self.expression(right));
        match operator {
            ast::Operator::Add => Node::binary(Operator::Add, left, right),
            ast::Operator::Div => Node::binary(Operator::Divide, left, right),
            ast::Operator::Mod => Node::binary(Operator::Format, left, right),
            _ => Node::Other(vec![left, right]),
        }
    }

    fn comprehension(&mut self, item: &'a Expr, generators: &'a [ast::Comprehension]) -> Node {
        let mut body = self.expression(item);
        for (level, generator) in generators.iter().take(MAX_DEPTH).rev().enumerate() {
            let tests = self.all(&generator.ifs).into_iter();
            let mut nodes: Vec<_> = tests.map(|test| Node::branch(test, Node::Nothing, Node::Jump)).collect();
            nodes.push(body);
            body = Node::each(
                self.expression(&generator.target),
                self.expression(&generator.iter),
                Node::Block(nodes),
            );
            if level > 0 {
                body = body.field("flat").call(Vec::new(), generator.range.start().into());
            }
        }
        body
    }
}

fn compare(operator: CmpOp, left: Node, right: Node) -> Node {
    match operator {
        CmpOp::Eq | CmpOp::Is => Node::binary(Operator::Equal, left, right),
        CmpOp::NotEq | CmpOp::IsNot => Node::binary(Operator::Equal, left, right).not(),
        CmpOp::In => Node::binary(Operator::In, left, right),
        CmpOp::NotIn => Node::binary(Operator::In, left, right).not(),
        CmpOp::Lt => Node::binary(Operator::Less, left, right),
        CmpOp::GtE => Node::binary(Operator::Less, left, right).not(),
        CmpOp::Gt => Node::binary(Operator::Less, right, left),
        CmpOp::LtE => Node::binary(Operator::Less, right, left).not(),
    }
}
