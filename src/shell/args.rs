//! Sorts a program's arguments into options and operands.

/// Whether `word` is one of the space-separated `words`. Tables are written that way to stay short.
pub fn among(words: &str, word: &str) -> bool {
    // The substring search is vectorised, and settles nearly every call.
    words.contains(word) && words.split_ascii_whitespace().any(|listed| listed == word)
}

pub fn is_option(word: &str) -> bool {
    word.len() > 1 && word.starts_with('-')
}

/// Arguments as `getopt_long` would take them.
#[derive(Debug, Default)]
pub struct Args<'a> {
    /// Bundled letters are taken apart: `-rf` is `-r` and `-f`.
    pub options: Vec<(String, Option<&'a str>)>,
    pub operands: Vec<&'a str>,
    /// How many operands came before `--`, if there was one.
    pub dashes: Option<usize>,
}

impl<'a> Args<'a> {
    /// Takes options from anywhere among `words`. `valued` lists those that have a value.
    pub fn parse(mut words: &'a [String], valued: &str) -> Self {
        let mut args = Self::default();
        while let [operand, rest @ ..] = args.take_options(words, valued) {
            args.operands.push(operand);
            words = rest;
        }
        args
    }

    /// Takes options up to the first operand, and returns the words from there on.
    pub fn leading(words: &'a [String], valued: &str) -> (Self, &'a [String]) {
        let mut args = Self::default();
        let rest = args.take_options(words, valued);
        (args, rest)
    }

    pub fn take_options(&mut self, mut words: &'a [String], valued: &str) -> &'a [String] {
        while let [word, rest @ ..] = words
            && self.dashes.is_none()
            && is_option(word)
        {
            words = rest;
            if word == "--" {
                self.dashes = Some(self.operands.len());
            } else if self.take_option(word, valued)
                && let ([value, rest @ ..], Some(option)) = (words, self.options.last_mut())
            {
                option.1 = Some(value);
                words = rest;
            }
        }
        words
    }

    /// Returns whether the next word is the option's value.
    fn take_option(&mut self, word: &'a str, valued: &str) -> bool {
        let (name, value) = word.split_once('=').map_or((word, None), |(name, value)| (name, Some(value)));
        if word.starts_with("--") || (name.len() > 2 && among(valued, name)) {
            self.options.push((name.to_owned(), value));
            return value.is_none() && among(valued, name);
        }
        let mut letters = word.chars();
        letters.next();
        while let Some(letter) = letters.next() {
            let name = format!("-{letter}");
            if among(valued, &name) {
                let attached = letters.as_str();
                self.options.push((name, Some(attached).filter(|value| !value.is_empty())));
                return attached.is_empty();
            }
            self.options.push((name, None));
        }
        false
    }

    pub fn has(&self, names: &str) -> bool {
        self.options.iter().any(|(name, _)| among(names, name))
    }

    pub fn values(&self, names: &str) -> impl Iterator<Item = &'a str> {
        self.options.iter().filter(|(name, _)| among(names, name)).filter_map(|&(_, value)| value)
    }

    /// The last value given, which is the one that programs use.
    pub fn value(&self, names: &str) -> Option<&'a str> {
        self.values(names).last()
    }

    pub fn first(&self) -> Option<&'a str> {
        self.operands.first().copied()
    }

    /// The operands after the first `count`.
    pub fn after(&self, count: usize) -> &[&'a str] {
        self.operands.get(count..).unwrap_or_default()
    }
}

/// Writes `word` so that a shell reads it back as it is.
pub fn quote(word: &str) -> String {
    // Its one error is for a NUL, which our own parser reads like any other character.
    shlex::Quoter::new().allow_nul(true).quote(word).unwrap_or_default().into_owned()
}
