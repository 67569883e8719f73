//! Keeps the code that Chromium's timeline events name: the function that a task calls, or that forces a layout.
//! It also keeps what the events of a network request and of a page load say.

use std::io::Write;

use tracedrop_trace::{Argument, Fragment, LabelId, NameId, Names};

use super::argument_extractor::Owner;
use crate::parse::json::Value;

/// What is kept of an event.
#[derive(Clone, Copy)]
pub enum ScriptEvent {
    Function,
    Script,
    DomEvent,
    Rendering,
    RequestStart,
    Response,
    /// Any other step of a request.
    Request,
    Navigation,
    Paint,
    LayoutShift,
    Input,
    /// The recorder reads it as samples.
    Profile,
}

impl ScriptEvent {
    pub fn of(label: LabelId, fragment: &Fragment) -> Option<ScriptEvent> {
        let label = fragment.labels[label];
        let event = match &fragment.names[label.name] {
            "FunctionCall" => ScriptEvent::Function,
            "EvaluateScript" => ScriptEvent::Script,
            "EventDispatch" => ScriptEvent::DomEvent,
            "Layout" | "UpdateLayoutTree" | "RecalculateStyles" => ScriptEvent::Rendering,
            "ResourceSendRequest" => ScriptEvent::RequestStart,
            "ResourceReceiveResponse" => ScriptEvent::Response,
            "ResourceWillSendRequest" | "ResourceFinish" => ScriptEvent::Request,
            "firstContentfulPaint" | "largestContentfulPaint::Candidate" => ScriptEvent::Paint,
            "EventTiming" => ScriptEvent::Input,
            "LayoutShift" => return Some(ScriptEvent::LayoutShift),
            "navigationStart" => return Some(ScriptEvent::Navigation),
            "CpuProfile" => return Some(ScriptEvent::Profile),
            _ => return None,
        };
        fragment.names[label.category].contains("devtools.timeline").then_some(event)
    }

    /// Gives `None` if the arguments name nothing.
    pub fn keep(
        self,
        arguments: Value<'_>,
        owner: Owner,
        writer: &mut CodeWriter,
        fragment: &mut Fragment,
    ) -> Option<()> {
        let (_, data) = arguments.members().find(|(key, _)| matches!(&**key, b"data" | b"beginData"))?;
        let member = |name: &str| data.members().find(|(key, _)| **key == *name.as_bytes()).map(|(_, value)| value);
        let names = &mut fragment.names;
        let (key, text) = match self {
            ScriptEvent::Function => (Argument::CODE, writer.intern(&Frame::read(data), names)?),
            ScriptEvent::Script => (Argument::CODE, names.intern_bytes(&member("url").filter(has_text)?.text())),
            ScriptEvent::DomEvent => (Argument::DOM_EVENT, names.intern_bytes(&member("type")?.text())),
            ScriptEvent::RequestStart => {
                // A script in the body blocks only the parser, and what stands above the script is drawn meanwhile.
                let is_blocking = member("renderBlocking").is_some_and(|it| &*it.text() == b"blocking");
                let url = Argument::Text(names.intern_bytes(&member("url")?.text()));
                fragment.arguments.add(
                    if is_blocking { Argument::BLOCKING_URL } else { Argument::URL },
                    owner.file_offset,
                    url,
                );
                (Argument::REQUEST, names.intern_bytes(&member("requestId")?.text()))
            }
            ScriptEvent::Response => {
                if member("fromServiceWorker").is_some_and(|it| it.bytes == b"true") {
                    fragment.arguments.add(Argument::SERVICE_WORKER, owner.file_offset, Argument::Number(1.0));
                }
                let time = member("timing")?.member("receiveHeadersEnd");
                fragment.arguments.add(Argument::FIRST_BYTE, owner.file_offset, Argument::Number(time.number()?));
                (Argument::REQUEST, names.intern_bytes(&member("requestId")?.text()))
            }
            ScriptEvent::Request => (Argument::REQUEST, names.intern_bytes(&member("requestId")?.text())),
            ScriptEvent::Navigation if member("isLoadingMainFrame")?.bytes != b"true" => return None,
            // A new process first loads an empty document.
            ScriptEvent::Navigation if member("documentLoaderURL").is_some_and(|url| !has_text(&url)) => return None,
            ScriptEvent::Navigation | ScriptEvent::Paint => {
                (Argument::REQUEST, names.intern_bytes(&member("navigationId")?.text()))
            }
            ScriptEvent::LayoutShift => {
                let score = member("weighted_score_delta")
                    .filter(|_| member("had_recent_input").is_none_or(|it| it.bytes != b"true"));
                fragment.arguments.add(Argument::SHIFT, owner.file_offset, Argument::Number(score?.number()?));
                return Some(());
            }
            ScriptEvent::Input => {
                // A move of the pointer is no interaction.
                member("interactionId")?.number().filter(|&id| id > 0.0)?;
                let time = member("processingEnd")?.number()? - member("processingStart")?.number()?;
                fragment.arguments.add(Argument::HANDLERS, owner.file_offset, Argument::Number(time));
                return Some(());
            }
            ScriptEvent::Profile => return Some(()),
            ScriptEvent::Rendering => {
                (Argument::CODE, writer.intern(&Frame::read(member("stackTrace")?.objects().next()?), names)?)
            }
        };
        fragment.arguments.add(key, owner.file_offset, Argument::Text(text));
        Some(())
    }
}

fn has_text(value: &Value<'_>) -> bool {
    !value.bytes.is_empty()
}

/// One frame of a JavaScript stack.
#[derive(Default)]
pub struct Frame<'a> {
    pub function: Value<'a>,
    pub url: Value<'a>,
    pub line: Option<u32>,
}

impl<'a> Frame<'a> {
    pub fn read(object: Value<'a>) -> Frame<'a> {
        let mut frame = Frame::default();
        for (key, value) in object.members() {
            match &*key {
                b"functionName" => frame.function = value,
                b"url" => frame.url = value,
                b"lineNumber" => frame.line = str::from_utf8(value.bytes).ok().and_then(|line| line.parse().ok()),
                _ => {}
            }
        }
        frame
    }
}

/// Writes frames as `function (url:line)`, all in one buffer.
#[derive(Default)]
pub struct CodeWriter(Vec<u8>);

impl CodeWriter {
    /// Gives `None` for a frame with neither name nor URL.
    pub fn intern(&mut self, frame: &Frame<'_>, names: &mut Names) -> Option<NameId> {
        let text = &mut self.0;
        text.clear();
        match (has_text(&frame.function), has_text(&frame.url)) {
            (false, false) => return None,
            (false, true) => text.extend_from_slice(b"(anonymous)"),
            (true, _) => text.extend_from_slice(&frame.function.text()),
        }
        if has_text(&frame.url) {
            text.extend_from_slice(b" (");
            text.extend_from_slice(&frame.url.text());
            if let Some(line) = frame.line {
                write!(text, ":{line}").ok()?;
            }
            text.push(b')');
        }
        Some(names.intern_bytes(text))
    }
}
