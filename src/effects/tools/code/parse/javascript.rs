//! The syntax tree of JavaScript and TypeScript into ours. Types are dropped, and `export` becomes `exports.x =`.

use std::rc::Rc;

use oxc_allocator::Allocator;
use oxc_ast::ast::{self, BinaryOperator, Declaration, Expression, ModuleDeclaration, Statement};
use oxc_parser::{ParseOptions, Parser};
use oxc_span::SourceType;

use super::gaps;
use crate::effects::tools::code::tree::{Binding, Function, MAX_DEPTH, Node, Operator};

/// Code with no `path` may be a console's input, which runs line by line and has commands such as `use shop`.
pub fn parse(code: &str, path: &str) -> Node {
    let dialect = SourceType::from_path(path).unwrap_or(SourceType::ts());
    let mut allocator = Allocator::default();
    let mut parse = |code: &str, dialect: SourceType| {
        allocator.reset();
        let options = ParseOptions { allow_return_outside_function: true, ..ParseOptions::default() };
        let parsed = Parser::new(&allocator, code, dialect).with_options(options).parse();
        (!parsed.panicked).then(|| Node::Block(Lowering::default().statements(&parsed.program.body)))
    };
    // Without a file's name or an `import`, only a top-level `await` shows that it is a module.
    parse(code, dialect).or_else(|| parse(code, dialect.with_module(true).with_jsx(true))).unwrap_or_else(
        || {
            let lines = code.split(['\n', ';']).filter(|_| path.is_empty());
            Node::Block(lines.filter_map(|line| parse(line, dialect)).collect())
        },
    )
}

#[derive(Default)]
struct Lowering {
    depth: usize,
}

impl Lowering {
    fn deeper(&mut self, lower: impl FnOnce(&mut Self) -> Node) -> Node {
        self.depth += 1;
        let node = if self.depth > MAX_DEPTH { Node::UNKNOWN } else { lower(self) };
        self.depth -= 1;
        node
    }

    /// Functions are hoisted, and so are the mocks of Jest and Vitest.
    fn statements(&mut self, statements: &[Statement]) -> Vec<Node> {
        let is_hoisted = |statement: &&Statement| match statement {
            Statement::FunctionDeclaration(_) => true,
            Statement::ExportDeclaration(it) => matches!(it.declaration, Declaration::FunctionDeclaration(_)),
            Statement::ExpressionStatement(it) => {
                matches!(&it.expression, Expression::CallExpression(call) if call.callee_name() == Some("mock"))
            }
            _ => false,
        };
        let ordered =
            statements.iter().filter(is_hoisted).chain(statements.iter().filter(|it| !is_hoisted(it)));
        ordered.map(|statement| self.statement(statement)).collect()
    }

    fn statement(&mut self, statement: &Statement) -> Node {
        self.deeper(|this| this.lower_statement(statement))
    }

    fn lower_statement(&mut self, statement: &Statement) -> Node {
        match statement {
            Statement::ExpressionStatement(it) => self.expression(&it.expression),
            Statement::BlockStatement(it) => Node::Scope(self.statements(&it.body)),
            Statement::IfStatement(it) => {
                let otherwise = it.alternate.as_ref().map_or(Node::Nothing, |arm| self.statement(arm));
                Node::branch(self.expression(&it.test), self.statement(&it.consequent), otherwise)
            }
            Statement::ForOfStatement(it) => {
                let items = self.expression(&it.right);
                self.each(&it.left, items, &it.body)
            }
            Statement::ForInStatement(it) => {
                let keys =
                    Node::name("Object").field("keys").call(vec![self.expression(&it.right)], it.span.start);
                self.each(&it.left, keys, &it.body)
            }
            Statement::ForStatement(it) => {
                let counters = match &it.init {
                    Some(ast::ForStatementInit::VariableDeclaration(all)) => all.declarations.as_slice(),
                    _ => &[],
                };
                let (target, values) = match (counters, counted_list(it)) {
                    ([only], Some(list)) if only.init.as_ref().is_some_and(Expression::is_number_0) => (
                        self.pattern(&only.id),
                        self.expression(list).field("keys").call(Vec::new(), it.span.start),
                    ),
                    _ => {
                        (Node::List(counters.iter().map(|it| self.pattern(&it.id)).collect()), Node::UNKNOWN)
                    }
                };
                Node::Scope(vec![Node::each(target, values, self.statement(&it.body))])
            }
            Statement::WhileStatement(it) => {
                Node::repeat(self.expression(&it.test), self.statement(&it.body))
            }
            Statement::DoWhileStatement(it) => Node::repeat(Node::Bool(true), self.statement(&it.body)),
            Statement::SwitchStatement(it) => self.switch(it),
            Statement::TryStatement(it) => {
                let mut block = |block: Option<&ast::BlockStatement>| {
                    block.map_or(Node::Nothing, |block| Node::Scope(self.statements(&block.body)))
                };
                let handler = block(it.handler.as_ref().map(|handler| &*handler.body));
                let handler = Node::branch(Node::UNKNOWN, handler, Node::Nothing);
                Node::Try(Box::new([block(Some(&it.block)), handler, block(it.finalizer.as_deref())]))
            }
            Statement::LabeledStatement(it) => Node::repeat(Node::Bool(true), self.statement(&it.body)),
            Statement::ReturnStatement(it) => Node::Return(Box::new(self.optional(it.argument.as_ref()))),
            Statement::ThrowStatement(_) => Node::Throw,
            Statement::BreakStatement(_) | Statement::ContinueStatement(_) => Node::Jump,
            _ => match (statement.as_declaration(), statement.as_module_declaration()) {
                (Some(declaration), _) => self.declaration(declaration),
                (_, Some(declaration)) => self.module_declaration(declaration),
                _ => Node::Nothing,
            },
        }
    }

    fn each(&mut self, left: &ast::ForStatementLeft, items: Node, body: &Statement) -> Node {
        let target = match left {
            ast::ForStatementLeft::VariableDeclaration(it) => {
                it.declarations.first().map(|it| self.pattern(&it.id))
            }
            _ => left.as_assignment_target().map(|target| self.target(target)),
        };
        Node::Scope(vec![Node::each(target.unwrap_or(Node::Nothing), items, self.statement(body))])
    }

    /// A loop of one round, which `break` ends. Once a case has matched, the later ones run too.
    fn switch(&mut self, switch: &ast::SwitchStatement) -> Node {
        let (subject, matched) = (|| Node::name("switch"), || Node::name("case"));
        let mut nodes = vec![Node::assign(Binding::Block, matched(), Node::Bool(false))];
        for case in &switch.cases {
            let fits = match &case.test {
                Some(test) => Node::binary(Operator::Equal, subject(), self.expression(test)),
                None => Node::Bool(true),
            };
            let test = Node::assign(Binding::Block, matched(), Node::binary(Operator::Or, matched(), fits));
            nodes.push(Node::branch(test, Node::Block(self.statements(&case.consequent)), Node::Nothing));
        }
        Node::Scope(vec![
            Node::assign(Binding::Block, subject(), self.expression(&switch.discriminant)),
            Node::each(Node::Nothing, Node::List(vec![Node::Nothing]), Node::Block(nodes)),
        ])
    }

    fn declaration(&mut self, declaration: &Declaration) -> Node {
        let value = match declaration {
            Declaration::VariableDeclaration(all) => {
                let binding = if all.kind.is_var() { Binding::Function } else { Binding::Block };
                let each = all.declarations.iter();
                let each = each
                    .map(|it| Node::assign(binding, self.pattern(&it.id), self.optional(it.init.as_ref())));
                return Node::Block(each.collect());
            }
            Declaration::FunctionDeclaration(it) => self.function(it),
            Declaration::ClassDeclaration(it) => self.class(it),
            Declaration::TSImportEqualsDeclaration(it) => match &it.module_reference {
                ast::TSModuleReference::ExternalModuleReference(it) => import(&it.expression),
                _ => Node::UNKNOWN,
            },
            _ => return Node::Nothing,
        };
        Node::assign(Binding::Block, declared(declaration.id()), value)
    }

    fn module_declaration(&mut self, declaration: &ModuleDeclaration) -> Node {
        let export =
            |name: &str, value| Node::assign(Binding::Outer, Node::name("exports").field(name), value);
        match declaration {
            ModuleDeclaration::ImportDeclaration(it) if it.import_kind.is_value() => {
                let specifiers = it.specifiers.iter().flatten().map(|specifier| {
                    let module = import(&it.source);
                    let value = match specifier {
                        ast::ImportDeclarationSpecifier::ImportSpecifier(it) => {
                            module.field(&it.imported.name())
                        }
                        ast::ImportDeclarationSpecifier::ImportDefaultSpecifier(_) => module.field("default"),
                        ast::ImportDeclarationSpecifier::ImportNamespaceSpecifier(_) => module,
                    };
                    Node::assign(Binding::Block, declared(Some(specifier.local())), value)
                });
                Node::Block([import(&it.source)].into_iter().chain(specifiers).collect())
            }
            ModuleDeclaration::ExportDeclaration(it) => {
                let names: Vec<_> = match &it.declaration {
                    Declaration::VariableDeclaration(all) => {
                        all.declarations.iter().flat_map(|it| it.id.get_binding_identifiers()).collect()
                    }
                    other => other.id().into_iter().collect(),
                };
                let exports = names.into_iter().map(|id| export(&id.name, declared(Some(id))));
                Node::Block([self.declaration(&it.declaration)].into_iter().chain(exports).collect())
            }
            ModuleDeclaration::ExportNamedDeclaration(it) => {
                let each = it.specifiers.iter();
                Node::Block(
                    each.map(|one| export(&one.exported.name(), Node::name(&one.local.name()))).collect(),
                )
            }
            ModuleDeclaration::ExportFromDeclaration(it) => {
                let each = it.specifiers.iter();
                let each =
                    each.map(|one| export(&one.exported.name(), import(&it.source).field(&one.local.name())));
                Node::Block(each.collect())
            }
            ModuleDeclaration::ExportAllDeclaration(it) => match &it.exported {
                Some(name) => export(&name.name(), import(&it.source)),
                None => {
                    let arguments = vec![Node::name("exports"), import(&it.source)];
                    Node::name("Object").field("assign").call(arguments, it.span.start)
                }
            },
            ModuleDeclaration::ExportDefaultDeclaration(it) => {
                let (id, value) = match &it.declaration {
                    ast::ExportDefaultDeclarationKind::FunctionDeclaration(it) => {
                        (it.id.as_ref(), self.function(it))
                    }
                    ast::ExportDefaultDeclarationKind::ClassDeclaration(it) => {
                        (it.id.as_ref(), self.class(it))
                    }
                    other => (None, self.optional(other.as_expression())),
                };
                export("default", Node::assign(Binding::Block, declared(id), value))
            }
            _ => Node::Nothing,
        }
    }

    fn function(&mut self, function: &ast::Function) -> Node {
        // TypeScript's `constructor(private folder)` sets a field.
        let fields = function.params.items.iter().filter(|it| it.accessibility.is_some() || it.readonly);
        let names = fields.filter_map(|it| it.pattern.get_binding_identifier()).map(|id| &id.name);
        let set = |name: &str| Node::assign(Binding::Outer, Node::name("this").field(name), Node::name(name));
        let mut body: Vec<_> = names.map(|name| set(name)).collect();
        body.extend(function.body.iter().flat_map(|body| self.statements(&body.statements)));
        self.closure(&function.params, Node::Block(body))
    }

    fn closure(&mut self, all: &ast::FormalParameters, body: Node) -> Node {
        let mut parameters = Vec::new();
        for parameter in &all.items {
            let default = parameter.initializer.as_ref().map(|default| self.expression(default));
            parameters.push(self.pattern(&parameter.pattern).or_default(default));
        }
        parameters.extend(all.rest.as_ref().map(|it| self.pattern(&it.rest.argument).spread()));
        Node::Function(Rc::new(Function { name: Rc::default(), parameters, body, decorators: Vec::new() }))
    }

    fn class(&mut self, class: &ast::Class) -> Node {
        let members = class.body.body.iter().filter_map(|member| {
            let (key, value) = match member {
                ast::ClassElement::MethodDefinition(it) if it.kind.is_accessor() => (&it.key, Node::UNKNOWN),
                ast::ClassElement::MethodDefinition(it) => (&it.key, self.function(&it.value)),
                ast::ClassElement::PropertyDefinition(it) => (&it.key, self.expression(it.value.as_ref()?)),
                _ => return None,
            };
            Some(Node::assign(Binding::Block, Node::name(&key.name()?), value))
        });
        let body = Node::Block(members.collect());
        let base = self.optional(class.heritage.as_ref().map(|base| &base.expression));
        Node::Class(Box::new([Node::text(class.id.as_ref().map_or("", |id| id.name.as_str())), base, body]))
    }

    fn pattern(&mut self, pattern: &ast::BindingPattern) -> Node {
        self.deeper(|this| match pattern {
            ast::BindingPattern::BindingIdentifier(id) => declared(Some(id)),
            ast::BindingPattern::AssignmentPattern(it) => {
                this.pattern(&it.left).or_default(Some(this.expression(&it.right)))
            }
            ast::BindingPattern::ObjectPattern(it) => {
                let pairs =
                    it.properties.iter().map(|one| Node::pair(this.key(&one.key), this.pattern(&one.value)));
                Node::Record(pairs.collect())
            }
            ast::BindingPattern::ArrayPattern(it) => {
                let each =
                    it.elements.iter().map(|one| one.as_ref().map_or(Node::Nothing, |one| this.pattern(one)));
                let mut targets: Vec<_> = each.collect();
                targets.extend(it.rest.as_ref().map(|rest| this.pattern(&rest.argument).spread()));
                Node::List(targets)
            }
        })
    }

    fn target(&mut self, target: &ast::AssignmentTarget) -> Node {
        match (target, target.as_member_expression()) {
            (ast::AssignmentTarget::AssignmentTargetIdentifier(id), _) => Node::name(&id.name),
            (_, Some(member)) => self.member(member),
            _ => Node::Nothing,
        }
    }

    fn key(&mut self, key: &ast::PropertyKey) -> Node {
        match key.as_expression() {
            Some(expression) => self.expression(expression),
            None => key.name().map_or(Node::UNKNOWN, |name| Node::text(&name)),
        }
    }

    fn member(&mut self, member: &ast::MemberExpression) -> Node {
        let object = self.expression(member.object());
        match member {
            ast::MemberExpression::StaticMemberExpression(it) => object.field(&it.property.name),
            ast::MemberExpression::PrivateFieldExpression(it) => object.field(&it.field.name),
            ast::MemberExpression::ComputedMemberExpression(it) => {
                object.index(self.expression(&it.expression))
            }
        }
    }

    fn call(&mut self, callee: &Expression, arguments: &[ast::Argument], offset: u32) -> Node {
        let each = arguments.iter().map(|argument| match argument {
            ast::Argument::SpreadElement(it) => self.expression(&it.argument).spread(),
            _ => self.optional(argument.as_expression()),
        });
        let mut arguments: Vec<_> = each.collect();
        match callee.is_specific_id("require").then(|| arguments.pop()).flatten() {
            Some(specifier) => Node::import(specifier),
            None => self.expression(callee).call(arguments, offset),
        }
    }

    fn template(&mut self, template: &ast::TemplateLiteral) -> Node {
        let mut pieces = Vec::new();
        for (at, text) in template.quasis.iter().enumerate() {
            pieces.push(gaps::text(&text.value.cooked.unwrap_or(text.value.raw)));
            pieces.extend(template.expressions.get(at).map(|expression| self.expression(expression)));
        }
        Node::Template(pieces)
    }

    fn optional(&mut self, expression: Option<&Expression>) -> Node {
        expression.map_or(Node::Nothing, |expression| self.expression(expression))
    }

    fn expression(&mut self, expression: &Expression) -> Node {
        self.deeper(|this| this.lower(expression.get_inner_expression()))
    }

    fn lower(&mut self, expression: &Expression) -> Node {
        match expression {
            Expression::Identifier(it) if it.name == "undefined" => Node::Nothing,
            Expression::Identifier(it) => gaps::name(&it.name),
            Expression::ThisExpression(_) => Node::name("this"),
            Expression::ImportMeta(_) => Node::name("import.meta"),
            Expression::NullLiteral(_) => Node::Nothing,
            Expression::BooleanLiteral(it) => Node::Bool(it.value),
            Expression::NumericLiteral(it) if it.value.fract() == 0.0 => Node::Number(it.value as i64),
            Expression::StringLiteral(it) => gaps::text(&it.value),
            Expression::TemplateLiteral(it) => self.template(it),
            Expression::TaggedTemplateExpression(it) => {
                self.expression(&it.tag).call(vec![self.template(&it.quasi)], it.span.start)
            }
            Expression::ArrayExpression(it) => {
                let items = it.elements.iter().map(|item| match item {
                    ast::ArrayExpressionElement::SpreadElement(it) => self.expression(&it.argument).spread(),
                    _ => self.optional(item.as_expression()),
                });
                Node::List(items.collect())
            }
            Expression::ObjectExpression(it) => {
                let entries = it.properties.iter().map(|entry| match entry {
                    ast::ObjectPropertyKind::ObjectProperty(it) => {
                        Node::pair(self.key(&it.key), self.expression(&it.value))
                    }
                    ast::ObjectPropertyKind::SpreadProperty(it) => self.expression(&it.argument).spread(),
                });
                Node::Record(entries.collect())
            }
            Expression::CallExpression(it) => self.call(&it.callee, &it.arguments, it.span.start),
            Expression::NewExpression(it) => self.call(&it.callee, &it.arguments, it.span.start),
            Expression::ChainExpression(it) => match (&it.expression, it.expression.as_member_expression()) {
                (ast::ChainElement::CallExpression(it), _) => {
                    self.call(&it.callee, &it.arguments, it.span.start)
                }
                (_, member) => member.map_or(Node::UNKNOWN, |member| self.member(member)),
            },
            Expression::ImportExpression(it) => Node::import(self.expression(&it.source)),
            Expression::AwaitExpression(it) => self.expression(&it.argument),
            Expression::FunctionExpression(it) => self.function(it),
            Expression::ArrowFunctionExpression(it) => {
                let body = match &it.body {
                    ast::ArrowFunctionBody::FunctionBody(body) => {
                        Node::Block(self.statements(&body.statements))
                    }
                    body => Node::Return(Box::new(self.optional(body.as_expression()))),
                };
                self.closure(&it.params, body)
            }
            Expression::ClassExpression(it) => self.class(it),
            Expression::AssignmentExpression(it) => {
                let (old, new) = (self.target(&it.left), self.expression(&it.right));
                let value = match it.operator {
                    ast::AssignmentOperator::Assign => new,
                    ast::AssignmentOperator::Addition => Node::binary(Operator::Add, old, new),
                    ast::AssignmentOperator::LogicalOr => Node::binary(Operator::Or, old, new),
                    ast::AssignmentOperator::LogicalNullish => Node::binary(Operator::Default, old, new),
                    _ => Node::Other(vec![new]),
                };
                Node::assign(Binding::Outer, self.target(&it.left), value)
            }
            Expression::UpdateExpression(it) => match &it.argument {
                ast::SimpleAssignmentTarget::AssignmentTargetIdentifier(id) => {
                    Node::assign(Binding::Outer, Node::name(&id.name), Node::UNKNOWN)
                }
                _ => Node::UNKNOWN,
            },
            Expression::ConditionalExpression(it) => Node::branch(
                self.expression(&it.test),
                self.expression(&it.consequent),
                self.expression(&it.alternate),
            ),
            Expression::LogicalExpression(it) => {
                let operator = match it.operator {
                    ast::LogicalOperator::And => Operator::And,
                    ast::LogicalOperator::Or => Operator::Or,
                    ast::LogicalOperator::Coalesce => Operator::Default,
                };
                Node::binary(operator, self.expression(&it.left), self.expression(&it.right))
            }
            Expression::BinaryExpression(it) => {
                binary(it.operator, self.expression(&it.left), self.expression(&it.right))
            }
            Expression::UnaryExpression(it) => match (it.operator, self.expression(&it.argument)) {
                (ast::UnaryOperator::LogicalNot, operand) => operand.not(),
                (ast::UnaryOperator::UnaryNegation, Node::Number(number)) => {
                    Node::Number(number.saturating_neg())
                }
                (_, operand) => Node::Other(vec![operand]),
            },
            Expression::SequenceExpression(it) => {
                Node::Block(it.expressions.iter().map(|it| self.expression(it)).collect())
            }
            Expression::YieldExpression(it) => Node::Other(vec![self.optional(it.argument.as_ref())]),
            _ => expression.as_member_expression().map_or(Node::UNKNOWN, |member| self.member(member)),
        }
    }
}

/// The `list` in `for (…; i < list.length; …)`.
fn counted_list<'t, 'a>(statement: &'t ast::ForStatement<'a>) -> Option<&'t Expression<'a>> {
    let Expression::BinaryExpression(test) = statement.test.as_ref()? else { return None };
    let Expression::StaticMemberExpression(end) = &test.right else { return None };
    (test.operator == BinaryOperator::LessThan && end.property.name == "length").then_some(&end.object)
}

fn declared(id: Option<&ast::BindingIdentifier>) -> Node {
    id.map_or(Node::Nothing, |id| Node::name(&id.name))
}

fn import(source: &ast::StringLiteral) -> Node {
    Node::import(gaps::text(&source.value))
}

fn binary(operator: BinaryOperator, left: Node, right: Node) -> Node {
    use BinaryOperator::*;
    match operator {
        Addition => Node::binary(Operator::Add, left, right),
        Equality | StrictEquality => Node::binary(Operator::Equal, left, right),
        Inequality | StrictInequality => Node::binary(Operator::Equal, left, right).not(),
        In => Node::binary(Operator::In, left, right),
        LessThan => Node::binary(Operator::Less, left, right),
        GreaterEqualThan => Node::binary(Operator::Less, left, right).not(),
        GreaterThan => Node::binary(Operator::Less, right, left),
        LessEqualThan => Node::binary(Operator::Less, right, left).not(),
        _ => Node::Other(vec![left, right]),
    }
}
