//! CTF 2 metadata: JSON objects, each after a record separator.

use rustc_hash::FxHashMap;
use serde_json::Value;

use super::metadata::{
    Alternative, Class, Clock, EventClass, Integer, Length, Metadata, Parsed, Path, Ranges, Scope, Shape, StreamClass,
};
use super::wanted_fields::Field;

pub const SEPARATOR: char = '\x1e';

#[derive(Default)]
struct Parser {
    metadata: Metadata,
    aliases: FxHashMap<String, Class>,
}

pub fn parse(text: &str) -> Parsed<Metadata> {
    let mut parser = Parser::default();
    for (index, json) in text.split(SEPARATOR).filter(|json| !json.trim().is_empty()).enumerate() {
        let fragment = serde_json::from_str(json);
        if fragment.as_ref().is_err_and(serde_json::Error::is_eof) && text.ends_with(json) {
            return Err(super::metadata::CUT_SHORT.to_owned());
        }
        let added = fragment.map_err(|error| error.to_string()).and_then(|fragment| parser.add(&fragment));
        added.map_err(|cause| format!("{cause} in fragment {}", index + 1))?;
    }
    Ok(parser.metadata)
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

fn number(value: &Value) -> Option<i128> {
    value.as_number()?.as_i128()
}

fn ranges(value: &Value) -> Ranges {
    list(value).iter().filter_map(|range| Some((number(&range[0])? as u64, number(&range[1])? as u64))).collect()
}

impl Parser {
    fn add(&mut self, fragment: &Value) -> Parsed<()> {
        let id = |key: &str| fragment[key].as_u64().unwrap_or(0);
        let mut class = |key: &str| fragment.get(key).map(|class| self.class(class)).transpose();
        match text(&fragment["type"]) {
            "preamble" if fragment["extensions"].as_object().is_some_and(|all| !all.is_empty()) => {
                return Err("an extension is required".to_owned());
            }
            "preamble" => self.metadata.uuid = fragment.get("uuid").map(Value::to_string).unwrap_or_default(),
            "field-class-alias" => {
                let class = self.class(&fragment["field-class"])?;
                self.aliases.insert(text(&fragment["name"]).to_owned(), class);
            }
            "trace-class" => {
                self.metadata.packet_header = class("packet-header-field-class")?;
                let entries = fragment["environment"].as_object().into_iter().flatten();
                self.metadata.environment = entries.map(|(key, value)| (key.clone(), text(value).to_owned())).collect();
            }
            "clock-class" => {
                let offset = |key: &str| number(&fragment["offset-from-origin"][key]).unwrap_or(0);
                let frequency = number(&fragment["frequency"]).filter(|&it| it > 0).ok_or("a frequency is missing")?;
                let clock = Clock { frequency, offset_seconds: offset("seconds"), offset_cycles: offset("cycles") };
                self.metadata.clocks.insert(text(&fragment["id"]).to_owned(), clock);
            }
            "data-stream-class" => {
                let stream = StreamClass {
                    clock: fragment["default-clock-class-id"].as_str().map(str::to_owned),
                    packet_context: class("packet-context-field-class")?,
                    event_header: class("event-record-header-field-class")?,
                    event_context: class("event-record-common-context-field-class")?,
                };
                self.metadata.streams.insert(id("id"), stream);
            }
            "event-record-class" => {
                let (context, payload) = (class("specific-context-field-class")?, class("payload-field-class")?);
                let event = EventClass { name: text(&fragment["name"]).to_owned(), context, payload };
                self.metadata.events.insert((id("data-stream-class-id"), id("id")), event);
            }
            _ => {}
        }
        Ok(())
    }

    fn class(&mut self, value: &Value) -> Parsed<Class> {
        if let Some(name) = value.as_str() {
            return self.aliases.get(name).cloned().ok_or_else(|| format!("the alias “{name}” is not declared"));
        }
        let kind = text(&value["type"]);
        let usual_order = if value["byte-order"] == "big-endian" { "last-to-first" } else { "first-to-last" };
        if value["bit-order"].as_str().is_some_and(|order| order != usual_order) {
            return Err("a field has its bits in reverse order, which tracedrop does not decode".to_owned());
        }
        let integer = || Integer {
            bits: value["length"].as_u64().unwrap_or(0),
            is_signed: kind.ends_with("-signed-integer"),
            is_big_endian: Some(value["byte-order"] == "big-endian"),
            role: list(&value["roles"]).iter().find_map(|role| Field::of_role(text(role))),
            ..Integer::default()
        };
        let unit =
            [("utf-16", 2), ("utf-32", 4)].into_iter().find(|(name, _)| text(&value["encoding"]).starts_with(name));
        let least = value["alignment"].as_u64().or(value["minimum-alignment"].as_u64()).unwrap_or(1);
        let (shape, alignment) = match kind {
            _ if kind.starts_with("fixed-length-") => (Shape::Integer(integer()), least),
            _ if kind.starts_with("variable-length-") => (Shape::VariableInteger(integer()), 8),
            "null-terminated-string" => (Shape::String { unit: unit.map_or(1, |(_, bytes)| bytes) }, 8),
            "static-length-string" | "static-length-blob" | "dynamic-length-string" | "dynamic-length-blob" => {
                (Shape::Bytes(self.length(value)?), 8)
            }
            "static-length-array" | "dynamic-length-array" => {
                (Shape::Array(self.length(value)?, self.class(&value["element-field-class"])?), least)
            }
            "structure" => {
                let member =
                    |member: &Value| Ok((text(&member["name"]).to_owned(), self.class(&member["field-class"])?));
                (Shape::Structure(list(&value["member-classes"]).iter().map(member).collect::<Parsed<_>>()?), least)
            }
            "variant" | "optional" => {
                let (selector, is_optional) = (Some(self.path(&value["selector-field-location"])?), kind == "optional");
                let options = if is_optional { std::slice::from_ref(value) } else { list(&value["options"]) };
                let options = options.iter().map(|option| self.alternative(option)).collect::<Parsed<_>>()?;
                (Shape::Variant { selector, options, is_optional }, 1)
            }
            _ => return Err(format!("the field class “{kind}” is unknown")),
        };
        Class::new(shape, alignment)
    }

    fn alternative(&mut self, option: &Value) -> Parsed<Alternative> {
        let when_true = vec![(1, u64::MAX)];
        let ranges = Some(option.get("selector-field-ranges").map_or(when_true, ranges));
        Ok(Alternative { name: String::new(), ranges, class: self.class(&option["field-class"])? })
    }

    fn length(&mut self, class: &Value) -> Parsed<Length> {
        match class["length"].as_u64() {
            Some(length) => Ok(Length::Fixed(length)),
            None => self.path(&class["length-field-location"]).map(Length::In),
        }
    }

    fn path(&mut self, location: &Value) -> Parsed<Path> {
        let origin = match text(&location["origin"]) {
            "" => None,
            "packet-header" => Some(Scope::PacketHeader),
            "packet-context" => Some(Scope::PacketContext),
            "event-record-header" => Some(Scope::EventHeader),
            "event-record-common-context" => Some(Scope::CommonContext),
            "event-record-specific-context" => Some(Scope::SpecificContext),
            "event-record-payload" => Some(Scope::Payload),
            other => return Err(format!("the origin “{other}” is unknown")),
        };
        let mut path = Path { origin, up: 0, names: Vec::new() };
        for step in list(&location["path"]) {
            match step.as_str() {
                Some(name) => path.names.push(name.to_owned()),
                None => path.up += usize::from(path.names.pop().is_none()),
            }
        }
        self.metadata.note_reference(&path);
        Ok(path)
    }
}
