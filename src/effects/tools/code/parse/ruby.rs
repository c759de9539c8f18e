//! Reads a one-liner in Ruby, Perl or PHP for its assignments and calls. It knows no control flow, so every
//! call is taken to run.

use super::tokens::Token::{self, Mark, Name, Text};
use super::tokens::tokens;
use crate::effects::tools::code::tree::{Binding, MAX_DEPTH, Node, Operator};
use crate::shell::is_known;

/// How many fields, calls or operators are joined into one node, and how deep brackets are followed.
const MAX_LINKS: usize = MAX_DEPTH / 4;

pub fn parse(code: &str) -> Node {
    let tokens = tokens(code);
    let (mut reader, mut nodes) = (Reader { tokens: &tokens, depth: 0 }, Vec::new());
    while !reader.tokens.is_empty() {
        nodes.push(reader.statement());
    }
    Node::Block(nodes)
}

struct Reader<'a> {
    tokens: &'a [Token<'a>],
    depth: usize,
}

impl Reader<'_> {
    fn skip(&mut self, count: usize) {
        self.tokens = self.tokens.get(count..).unwrap_or_default();
    }

    fn eat(&mut self, mark: char) -> bool {
        let found = self.tokens.first() == Some(&Mark(mark));
        self.skip(usize::from(found));
        found
    }

    /// Takes at least one token.
    fn statement(&mut self) -> Node {
        let (name, skipped) = match self.tokens {
            [Name(_), Mark('='), Mark('=' | '>' | '~'), ..] => return self.expression(),
            [Name(name), Mark('='), ..] => (name, 2),
            [Name("for"), Name(name), Name("in"), ..] => (name, 3),
            // A function's name and parameters are not a call.
            [Name("def" | "function"), Name(_), ..] => {
                self.skip(2);
                return Node::Nothing;
            }
            _ => return self.expression(),
        };
        self.skip(skipped);
        Node::assign(Binding::Function, Node::name(name), self.expression())
    }

    fn expression(&mut self) -> Node {
        let mut node = self.postfix();
        for _ in 0..MAX_LINKS {
            let operator = match self.tokens {
                [Mark('+'), ..] | [Mark('.'), Text(_), ..] => Operator::Add,
                [Mark('/'), ..] => Operator::Divide,
                [Mark('%'), ..] => Operator::Format,
                _ => break,
            };
            self.skip(1);
            node = Node::binary(operator, node, self.postfix());
        }
        node
    }

    /// An atom, with the fields, calls and indexes that follow it.
    fn postfix(&mut self) -> Node {
        self.skip(usize::from(self.tokens.first() == Some(&Name("new"))));
        let Some(first) = self.tokens.first() else { return Node::UNKNOWN };
        self.skip(1);
        let mut node = match first {
            Name(name) if is_known(name) => Node::name(name),
            Name(gap) => Node::text(gap),
            Text(pieces) => {
                let piece = |(at, text): (usize, &String)| {
                    if at % 2 == 1 { Node::name(text.trim()) } else { Node::text(text) }
                };
                Node::Template(pieces.iter().enumerate().map(piece).collect())
            }
            Mark('(') => Node::Block(self.arguments(')')),
            Mark('[') => Node::List(self.arguments(']')),
            Mark(_) => return Node::UNKNOWN,
        };
        for _ in 0..MAX_LINKS {
            let takes_words = matches!(node, Node::Name(_) | Node::Field(_)) && node.last_name() != "ENV";
            node = match self.tokens {
                [Mark('.'), Name(field), ..]
                | [Mark(':'), Mark(':'), Name(field), ..]
                | [Mark('-'), Mark('>'), Name(field), ..] => {
                    self.skip(if self.tokens.first() == Some(&Mark('.')) { 2 } else { 3 });
                    // Ruby calls a method without parentheses: `Order.delete_all`.
                    let has_arguments = matches!(self.tokens.first(), Some(Mark('(' | '[') | Text(_)));
                    if has_arguments { node.field(field) } else { node.field(field).call(Vec::new(), 0) }
                }
                [Mark('('), ..] => {
                    self.skip(1);
                    node.call(self.arguments(')'), 0)
                }
                [Text(_) | Mark('[') | Name("glob"), ..] if takes_words => {
                    return node.call(self.arguments('\n'), 0);
                }
                [Mark('['), ..] => {
                    self.skip(1);
                    node.index(Node::Block(self.arguments(']')))
                }
                _ => break,
            };
        }
        node
    }

    fn arguments(&mut self, closer: char) -> Vec<Node> {
        let (mut arguments, mut others) = (Vec::new(), Vec::new());
        if self.depth >= MAX_LINKS {
            return arguments;
        }
        self.depth += 1;
        let mut expects = true;
        while !(self.tokens.is_empty() || self.eat(closer) || (closer == '\n' && self.eat(';'))) {
            match self.tokens {
                [Mark(mark @ (',' | '\n')), ..] => {
                    expects |= *mark == ',';
                    self.skip(1);
                }
                [Name(name), Mark(':'), next, ..] if expects && *next != Mark(':') => {
                    self.skip(2);
                    arguments.push(Node::pair(Node::text(name), self.expression()));
                    expects = false;
                }
                _ if std::mem::take(&mut expects) => arguments.push(self.statement()),
                _ => others.push(self.statement()),
            }
        }
        self.depth -= 1;
        // What was not understood may still have calls in it.
        arguments.extend((!others.is_empty()).then_some(Node::Other(others)));
        arguments
    }
}
