//! The types of CTF 1.8 metadata.

use rustc_hash::FxHashMap;

use super::metadata::{Alternative, Class, Integer, Length, Metadata, Parsed, Path, Scope, Shape, TOO_DEEP};
use super::tsdl_tokens::{Token, Tokens};
use crate::limits::MAX_NESTING;

const ORIGINS: [(&[&str], Scope); 6] = [
    (&["trace", "packet", "header"], Scope::PacketHeader),
    (&["stream", "packet", "context"], Scope::PacketContext),
    (&["stream", "event", "header"], Scope::EventHeader),
    (&["stream", "event", "context"], Scope::CommonContext),
    (&["event", "context"], Scope::SpecificContext),
    (&["event", "fields"], Scope::Payload),
];

#[derive(Default)]
pub struct Attributes(pub FxHashMap<String, String>);

impl Attributes {
    pub fn text(&self, name: &str) -> &str {
        self.0.get(name).map_or("", String::as_str)
    }

    pub fn number(&self, name: &str) -> Option<i128> {
        self.text(name).parse().ok().filter(|number: &i128| number.unsigned_abs() <= u64::MAX.into())
    }

    pub fn is_big_endian(&self) -> Option<bool> {
        match self.text("byte_order") {
            "be" | "network" => Some(true),
            "le" => Some(false),
            _ => None,
        }
    }
}

pub struct Parser<'a> {
    pub tokens: Tokens<'a>,
    pub metadata: Metadata,
    /// The named types of each open block, such as `unsigned long` and `struct packet_context`.
    named: Vec<FxHashMap<String, Class>>,
    depth: usize,
}

impl<'a> Parser<'a> {
    pub fn new(tokens: Tokens<'a>) -> Parser<'a> {
        let metadata = Metadata { is_tsdl: true, ..Metadata::default() };
        Parser { tokens, metadata, named: vec![FxHashMap::default()], depth: 0 }
    }

    /// Reads aliases, and leaves each other entry to `entry`.
    pub fn in_braces(&mut self, mut entry: impl FnMut(&mut Self) -> Parsed<()>) -> Parsed<()> {
        self.tokens.expect("{")?;
        self.named.push(FxHashMap::default());
        while !self.tokens.has("}") {
            if !self.alias()? {
                entry(self)?;
            }
        }
        self.named.pop();
        Ok(())
    }

    /// Whether an alias came next.
    pub fn alias(&mut self) -> Parsed<bool> {
        if self.tokens.has("typealias") {
            let class = self.class(false)?;
            let class = self.dimensions(class)?;
            self.tokens.expect(":=")?;
            let name = self.words(false)?;
            self.define(name, class);
            self.tokens.expect(";")?;
        } else if self.tokens.has("typedef") {
            self.declarations()?.into_iter().for_each(|(name, class)| self.define(name, class));
        } else {
            return Ok(false);
        }
        Ok(true)
    }

    fn define(&mut self, name: String, class: Class) {
        self.named.last_mut().map(|named| named.insert(name, class));
    }

    fn find(&self, name: &str) -> Parsed<Class> {
        let found = self.named.iter().rev().find_map(|named| named.get(name));
        found.cloned().ok_or_else(|| format!("the type “{name}” is not declared"))
    }

    /// In `unsigned long count;` the last word is no part of the type.
    fn words(&mut self, leaves_a_name: bool) -> Parsed<String> {
        let mut words = vec![self.tokens.word()?];
        loop {
            let mut ahead = self.tokens.clone();
            match (ahead.take(), ahead.next) {
                (Token::Word(_), after) if leaves_a_name && !matches!(after, Token::Word(_) | Token::Sign("*")) => {
                    break;
                }
                (Token::Word(word) | Token::Sign(word @ "*"), _) => words.push(word),
                _ => break,
            }
            self.tokens = ahead;
        }
        words.retain(|&word| word != "const");
        Ok(words.join(" "))
    }

    pub fn dotted(&mut self) -> Parsed<Vec<&'a str>> {
        let mut names = vec![self.tokens.word()?];
        while self.tokens.has(".") {
            names.push(self.tokens.word()?);
        }
        Ok(names)
    }

    pub fn assigned_value(&mut self) -> Parsed<String> {
        self.tokens.expect("=")?;
        let value = match self.tokens.next {
            Token::Number(number) => number.to_string(),
            Token::Text(text) => text.replace("\\\"", "\"").replace("\\\\", "\\"),
            _ => return Ok(self.dotted()?.join(".")),
        };
        self.tokens.take();
        Ok(value)
    }

    fn attributes(&mut self) -> Parsed<Attributes> {
        let mut values = Attributes::default();
        self.in_braces(|parser| {
            values.0.insert(parser.dotted()?.join("."), parser.assigned_value()?);
            parser.tokens.expect(";")
        })?;
        Ok(values)
    }

    fn path(&mut self) -> Parsed<Path> {
        let names = self.dotted()?;
        let origin = ORIGINS.iter().find(|(start, _)| names.starts_with(start) && names.len() > start.len());
        let names = names[origin.map_or(0, |(start, _)| start.len())..].iter().map(|&name| name.to_owned()).collect();
        let path = Path { origin: origin.map(|&(_, scope)| scope), up: 0, names };
        self.metadata.note_reference(&path);
        Ok(path)
    }

    pub fn class(&mut self, leaves_a_name: bool) -> Parsed<Class> {
        if self.depth == MAX_NESTING {
            return Err(TOO_DEEP.to_owned());
        }
        self.depth += 1;
        self.tokens.has("const");
        let class = match self.tokens.next {
            Token::Word(kind @ ("integer" | "floating_point" | "string" | "enum" | "struct" | "variant")) => {
                self.tokens.take();
                match kind {
                    "enum" | "struct" | "variant" => self.compound(kind),
                    _ => self.basic(kind),
                }
            }
            _ => self.words(leaves_a_name).and_then(|name| self.find(&name)),
        };
        self.depth -= 1;
        class
    }

    fn basic(&mut self, kind: &str) -> Parsed<Class> {
        let values = if self.tokens.next == Token::Sign("{") { self.attributes()? } else { Attributes::default() };
        let number = |name| values.number(name).unwrap_or(0) as u64;
        let bits = match kind {
            "string" => return Class::new(Shape::String { unit: 1 }, 8),
            "integer" => number("size"),
            _ => number("exp_dig").saturating_add(number("mant_dig")),
        };
        let clock =
            values.text("map").strip_prefix("clock.").and_then(|it| it.strip_suffix(".value")).map(str::to_owned);
        let is_signed = matches!(values.text("signed"), "true" | "TRUE" | "1");
        let integer = Integer { bits, is_signed, is_big_endian: values.is_big_endian(), clock, ..Integer::default() };
        let alignment = values.number("align").map_or(if bits % 8 == 0 { 8 } else { 1 }, |it| it as u64);
        Class::new(Shape::Integer(integer), alignment)
    }

    /// Defines a type that may have a name, or refers to one by its name.
    fn compound(&mut self, kind: &str) -> Parsed<Class> {
        let name = self.tokens.optional_word().map(|name| format!("{kind} {name}"));
        let container = if self.tokens.has(":") { Some(self.class(false)?) } else { None };
        let selector = if self.tokens.has("<") { Some((self.path()?, self.tokens.expect(">")?).0) } else { None };
        let is_definition = self.tokens.next == Token::Sign("{");
        let mut class = match kind {
            _ if !is_definition => self.find(name.as_deref().unwrap_or(kind))?,
            "enum" => self.enumeration(container)?,
            "struct" => Class::new(Shape::Structure(self.members()?), 1)?,
            _ => {
                let options =
                    self.members()?.into_iter().map(|(name, class)| Alternative { name, ranges: None, class });
                Class::new(Shape::Variant { selector: None, options: options.collect(), is_optional: false }, 1)?
            }
        };
        if let (Some(_), Shape::Variant { options, .. }) = (&selector, &*class.shape) {
            class = Class::new(Shape::Variant { selector, options: options.clone(), is_optional: false }, 1)?;
        }
        let mut ahead = self.tokens.clone();
        if ahead.has("align") && ahead.has("(") {
            let least = Class::new(Shape::Structure(Vec::new()), ahead.number()? as u64)?.alignment;
            class.alignment = class.alignment.max(least);
            self.tokens = ahead;
            self.tokens.expect(")")?;
        }
        if let Some(name) = name.filter(|_| is_definition) {
            self.define(name, class.clone());
        }
        Ok(class)
    }

    fn enumeration(&mut self, container: Option<Class>) -> Parsed<Class> {
        let container = container.map_or_else(|| self.find("int"), Ok)?;
        let Shape::Integer(integer) = &*container.shape else { return Err("an enum is not an integer".to_owned()) };
        let (mut labels, mut next) = (Vec::new(), 0);
        self.tokens.expect("{")?;
        while !self.tokens.has("}") {
            let (Token::Word(label) | Token::Text(label)) = self.tokens.take() else {
                return Err("a label is missing".to_owned());
            };
            let low = if self.tokens.has("=") { self.tokens.number()? } else { next };
            let high = if self.tokens.has("...") { self.tokens.number()? } else { low };
            labels.push((label.to_owned(), (low as u64, high as u64)));
            next = high + 1;
            self.tokens.has(",");
        }
        Class::new(Shape::Integer(Integer { labels, ..integer.clone() }), container.alignment)
    }

    fn members(&mut self) -> Parsed<Vec<(String, Class)>> {
        let mut members = Vec::new();
        self.in_braces(|parser| parser.declarations().map(|found| members.extend(found)))?;
        Ok(members)
    }

    /// A type, and the names that it is given up to the semicolon.
    fn declarations(&mut self) -> Parsed<Vec<(String, Class)>> {
        let (class, mut declared) = (self.class(true)?, Vec::new());
        while !self.tokens.has(";") {
            declared.push((self.tokens.word()?.to_owned(), self.dimensions(class.clone())?));
            self.tokens.has(",");
        }
        Ok(declared)
    }

    fn dimensions(&mut self, element: Class) -> Parsed<Class> {
        let mut lengths = Vec::new();
        while self.tokens.has("[") {
            let is_fixed = matches!(self.tokens.next, Token::Number(0..));
            lengths.push(if is_fixed { Length::Fixed(self.tokens.number()? as u64) } else { Length::In(self.path()?) });
            self.tokens.expect("]")?;
        }
        lengths.into_iter().rev().try_fold(element, |element, length| Class::new(Shape::Array(length, element), 1))
    }
}
