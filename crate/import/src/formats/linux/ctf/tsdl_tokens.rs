//! The C-like tokens of TSDL.

use super::metadata::Parsed;
use crate::parse::scan::Scan;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Token<'a> {
    Word(&'a str),
    /// Between its quotes, with its escapes.
    Text(&'a str),
    Number(i128),
    Sign(&'a str),
    End,
}

#[derive(Clone)]
pub struct Tokens<'a> {
    all: &'a str,
    rest: &'a str,
    pub next: Token<'a>,
}

impl<'a> Tokens<'a> {
    pub fn new(text: &'a str) -> Tokens<'a> {
        let mut tokens = Tokens { all: text, rest: text, next: Token::End };
        tokens.take();
        tokens
    }

    pub fn take(&mut self) -> Token<'a> {
        self.skip_comments();
        let text = self.rest;
        let word = |from: usize| {
            from + Scan(&text.as_bytes()[from..]).take_while(|it| it.is_ascii_alphanumeric() || it == b'_').len()
        };
        let (token, length) = match text.as_bytes() {
            [] => (Token::End, 0),
            [b'0'..=b'9', ..] | [b'-' | b'+', b'0'..=b'9', ..] => {
                let digits = &text[..word(1)];
                (number(digits).map_or(Token::Sign(digits), Token::Number), digits.len())
            }
            [b'a'..=b'z' | b'A'..=b'Z' | b'_', ..] => (Token::Word(&text[..word(0)]), word(0)),
            [quote @ (b'"' | b'\''), inside @ ..] => {
                let mut is_escaped = false;
                let is_end = |&byte: &u8| {
                    let is_end = byte == *quote && !is_escaped;
                    is_escaped = byte == b'\\' && !is_escaped;
                    is_end
                };
                let end = inside.iter().position(is_end);
                end.map_or((Token::Sign("\""), text.len()), |end| (Token::Text(&text[1..=end]), end + 2))
            }
            [b':', b'=', ..] => (Token::Sign(":="), 2),
            [b'.', b'.', b'.', ..] => (Token::Sign("..."), 3),
            _ => (Token::Sign(&text[..text.ceil_char_boundary(1)]), text.ceil_char_boundary(1)),
        };
        self.rest = &text[length..];
        std::mem::replace(&mut self.next, token)
    }

    fn skip_comments(&mut self) {
        loop {
            self.rest = self.rest.trim_start_matches(|c: char| c <= ' ');
            let end = match self.rest.as_bytes() {
                [b'/', b'*', ..] => "*/",
                [b'/', b'/', ..] => "\n",
                _ => return,
            };
            self.rest = self.rest[2..].split_once(end).map_or("", |(_, rest)| rest);
        }
    }

    /// Takes the sign or the word if it comes next.
    pub fn has(&mut self, text: &str) -> bool {
        let found = matches!(self.next, Token::Sign(next) | Token::Word(next) if next == text);
        if found {
            self.take();
        }
        found
    }

    pub fn expect(&mut self, text: &str) -> Parsed<()> {
        if self.has(text) { Ok(()) } else { Err(format!("“{text}” is missing")) }
    }

    pub fn optional_word(&mut self) -> Option<&'a str> {
        let Token::Word(word) = self.next else { return None };
        self.take();
        Some(word)
    }

    pub fn word(&mut self) -> Parsed<&'a str> {
        self.optional_word().ok_or_else(|| "a name is missing".to_owned())
    }

    pub fn number(&mut self) -> Parsed<i128> {
        if let Token::Number(number) = self.take() { Ok(number) } else { Err("a number is missing".to_owned()) }
    }

    /// Whether no further line and no end of a block follows.
    pub fn is_at_the_last(&self) -> bool {
        !self.rest.trim_end().contains('\n') && !self.rest.contains("};")
    }

    pub fn line_number(&self) -> usize {
        self.all[..self.all.len() - self.rest.len()].matches('\n').count() + 1
    }
}

fn number(text: &str) -> Option<i128> {
    let digits = text.trim_start_matches(['-', '+']).trim_end_matches(['u', 'U', 'l', 'L']);
    let size = match digits.strip_prefix("0x").or(digits.strip_prefix("0X")) {
        Some(digits) => u64::from_str_radix(digits, 16),
        None => u64::from_str_radix(digits, if digits.starts_with('0') { 8 } else { 10 }),
    };
    Some(i128::from(size.ok()?) * if text.starts_with('-') { -1 } else { 1 })
}
