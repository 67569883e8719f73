//! The blocks of CTF 1.8 metadata.

use rustc_hash::FxHashMap;

use super::metadata::{CUT_SHORT, Class, Clock, EventClass, Metadata, Parsed, StreamClass};
use super::tsdl_tokens::{Token, Tokens};
use super::tsdl_types::{Attributes, Parser};

pub fn parse(text: &str) -> Parsed<Metadata> {
    let mut parser = Parser::new(Tokens::new(text));
    match parse_all(&mut parser) {
        Ok(()) => Ok(parser.metadata),
        Err(_) if parser.tokens.is_at_the_last() && ends_inside_a_declaration(text) => Err(CUT_SHORT.to_owned()),
        Err(cause) => Err(format!("{cause} at line {}", parser.tokens.line_number())),
    }
}

fn ends_inside_a_declaration(text: &str) -> bool {
    let (mut tokens, mut depth, mut last) = (Tokens::new(text), 0i64, Token::Sign(";"));
    while tokens.next != Token::End {
        last = tokens.take();
        depth += i64::from(last == Token::Sign("{")) - i64::from(last == Token::Sign("}"));
    }
    depth > 0 || last != Token::Sign(";")
}

fn parse_all(parser: &mut Parser<'_>) -> Parsed<()> {
    let (mut events, mut has_trace) = (Vec::new(), false);
    while parser.tokens.next != Token::End {
        let Token::Word(kind @ ("trace" | "env" | "clock" | "stream" | "event" | "callsite")) = parser.tokens.next
        else {
            if !parser.alias()? {
                // One declaration may define several types.
                while !parser.tokens.has(";") {
                    parser.class(false)?;
                }
            }
            continue;
        };
        parser.tokens.take();
        let (values, mut classes) = block(parser)?;
        let (metadata, mut class) = (&mut parser.metadata, |name: &str| classes.remove(name));
        let id = values.number("id").unwrap_or(0) as u64;
        match kind {
            "trace" => {
                has_trace = true;
                metadata.is_big_endian = values.is_big_endian().unwrap_or(false);
                (metadata.uuid, metadata.packet_header) = (values.text("uuid").to_owned(), class("packet.header"));
            }
            "env" => metadata.environment.extend(values.0),
            "clock" => {
                let number = |name| values.number(name).unwrap_or(0);
                let frequency = values.number("freq").filter(|&it| it > 0).unwrap_or(Clock::default().frequency);
                let clock = Clock { frequency, offset_seconds: number("offset_s"), offset_cycles: number("offset") };
                metadata.clocks.insert(values.text("name").to_owned(), clock);
            }
            "stream" => {
                let [packet_context, event_header, event_context] =
                    ["packet.context", "event.header", "event.context"].map(class);
                metadata.streams.insert(id, StreamClass { clock: None, packet_context, event_header, event_context });
            }
            "event" => {
                let (context, payload) = (class("context"), class("fields"));
                let event = EventClass { name: values.text("name").to_owned(), context, payload };
                events.push((values.number("stream_id"), id, event));
            }
            _ => {}
        }
    }
    let metadata = &mut parser.metadata;
    if metadata.streams.is_empty() {
        metadata.streams.insert(0, StreamClass::default());
    }
    let only = metadata.streams.keys().copied().min().unwrap_or(0);
    metadata
        .events
        .extend(events.into_iter().map(|(stream, id, event)| ((stream.map_or(only, |it| it as u64), id), event)));
    if has_trace { Ok(()) } else { Err("the trace block is missing, perhaps because the file is cut short".to_owned()) }
}

/// The values and the types that a block assigns.
fn block(parser: &mut Parser<'_>) -> Parsed<(Attributes, FxHashMap<String, Class>)> {
    let (mut values, mut classes) = (Attributes::default(), FxHashMap::default());
    parser.in_braces(|parser| {
        let name = parser.dotted()?.join(".");
        if parser.tokens.has(":=") {
            classes.insert(name, parser.class(false)?);
        } else {
            values.0.insert(name, parser.assigned_value()?);
        }
        parser.tokens.expect(";")
    })?;
    parser.tokens.expect(";").map(|()| (values, classes))
}
