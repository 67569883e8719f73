//! The CTF decoder, on streams that are laid out bit by bit.

mod dotnet;

use std::sync::Arc;

use proptest::prelude::*;
use proptest::sample::Index;
use serde_json::json;
use tracedrop_engine::Loader;

use crate::support::{Answer, Ask, fixture, seeded, tar, try_open};

fn decode(metadata: &str, stream: &[u8]) -> Result<Answer, String> {
    let files = [("t/metadata", metadata.as_bytes()), ("t/stream", stream)];
    try_open(&files).map(|mut engine| engine.answer()).map_err(|error| error.to_string())
}

fn tsdl(order: &str, header: &str, fields: &str) -> String {
    format!(
        "typealias integer {{ size = 8; }} := byte; trace {{ byte_order = {order}; }};
         stream {{ event.header := struct {{ {header} }}; }}; event {{ name = e; fields := struct {{ {fields} }}; }};"
    )
}

#[test]
fn a_lone_stream_or_metadata_file_asks_for_the_folder() {
    for name in ["metadata", "channel0_0"] {
        let message =
            try_open(&[(name, &fixture(&format!("two-threads-ctf/kernel/{name}")))]).err().unwrap().to_string();
        assert!(message.contains("drop the whole folder"), "{message}");
    }
}

#[test]
fn only_a_long_stream_is_left_to_be_read_later() {
    let stream = |mebibytes: usize| [&b"\xc1\x1f\xfc\xc1"[..], &vec![0; mebibytes << 20]].concat();
    let (long, short, text) = (stream(5), stream(1), vec![b'x'; 5 << 20]);
    for (what, file, expected) in [
        ("a long stream", long.clone(), true),
        ("a short stream", short.clone(), false),
        ("a tar of a trace", tar(&[("metadata", b"trace {};"), ("0", &short), ("1", &long), ("2", &short)]), true),
        ("a tar of short streams", tar(&[("0", &short[..]); 6]), false),
        ("a tar that starts with a long log", tar(&[("log", &text), ("0", &long)]), false),
    ] {
        assert_eq!(Loader::is_read_later(Arc::new(file)), expected, "{what}");
    }
}

#[test]
fn ctf_2_optionals_wide_strings_and_paths_that_go_up_are_decoded() {
    let byte = |roles| json!({"type": "fixed-length-unsigned-integer", "length": 8, "byte-order": "little-endian", "roles": roles});
    let structure = |members: &[(&str, serde_json::Value)]| json!({"type": "structure", "member-classes": members.iter().map(|(name, class)| json!({"name": name, "field-class": class})).collect::<Vec<_>>()});
    let blob = json!({"type": "dynamic-length-blob", "length-field-location": {"path": [null, "n"]}});
    let payload = structure(&[
        ("n", json!({"type": "variable-length-unsigned-integer"})),
        ("inner", structure(&[("n", byte(json!([]))), ("blob", blob)])),
        ("has", json!({"type": "fixed-length-boolean", "length": 8, "byte-order": "little-endian"})),
        (
            "text",
            json!({"type": "optional", "selector-field-location": {"path": ["has"]},
                        "field-class": {"type": "null-terminated-string", "encoding": "utf-16le"}}),
        ),
    ]);
    let fragments = [
        json!({"type": "preamble", "version": 2}),
        json!({"type": "data-stream-class", "event-record-header-field-class": structure(&[("t", byte(json!(["default-clock-timestamp"])))])}),
        json!({"type": "event-record-class", "name": "e", "payload-field-class": payload}),
    ];
    let stream = [&[250, 0x82, 0x01, 9][..], &[7; 130], &[1, b'a', 0, 0, 1, 0, 0], &[4, 0, 9, 0]].concat();
    let metadata = fragments.map(|fragment| format!("\x1e{fragment}")).concat();
    let answer = decode(&metadata, &stream).unwrap();
    assert_eq!(
        (answer.sum("events.by_name", "count"), &answer.0["source"]["duration_ns"], answer.problems()),
        (2, &json!(10), json!({}))
    );
    let reversed = metadata.replace(r#""byte-order""#, r#""bit-order":"last-to-first","byte-order""#);
    assert!(decode(&reversed, &stream).is_err_and(|error| error.to_string().contains("bits in reverse order")));
}

#[test]
fn metadata_past_the_limits_is_refused_quickly() {
    let nested = |depth| tsdl("le", "", &format!("{}byte x;{}", "struct {".repeat(depth), "} x;".repeat(depth)));
    assert_eq!(decode(&nested(254), &[0]).unwrap().sum("events.by_name", "count"), 1);
    assert!(decode(&nested(255), &[0]).unwrap_err().contains("nested more than 256 deep"));
    let doubling: String = (0..60).map(|level| format!("struct s{} {{ struct s{level} a, b; }};", level + 1)).collect();
    let answer =
        decode(&format!("struct s0 {{ string x; }}; {doubling} {}", tsdl("le", "", "struct s60 x;")), &[0]).unwrap();
    answer.assert_warns_of("more than a million fields");
    let endless =
        decode(&tsdl("le", "", "integer { size = 64; } n; struct { string s[0]; } empty[n]; byte x[n];"), &[0xff; 9]);
    assert_eq!(endless.unwrap().problems(), json!({"truncated": 1}));
}

#[test]
fn metadata_that_is_cut_inside_a_declaration_is_said_to_be_cut() {
    let whole = tsdl("le", "byte id;", "struct { byte x; } inner; string text;");
    let ends_a_declaration = |text: &str| text.ends_with(';') && text.matches('{').count() == text.matches('}').count();
    for end in (1..whole.len()).filter(|&end| !ends_a_declaration(whole[..end].trim_end())) {
        let message = decode(&whole[..end], &[0, 0, 0]).unwrap_err();
        assert!(message.ends_with("it is cut short; copy the trace again."), "{end}: {message}");
    }
    assert!(decode(&whole.replace("byte id;", "byte id"), &[0]).unwrap_err().contains("at line 2"));
    let message = decode("\x1e{\"type\": \"preamble\", \"version\": 2}\x1e{\"type\": \"tra", &[0]).unwrap_err();
    assert!(message.contains("cut short"), "{message}");
}

#[test]
fn a_cut_inside_a_packet_is_reported_and_a_stream_of_another_layout_is_lost() {
    let metadata = "typealias integer { size = 8; } := byte; trace { byte_order = le; };
        stream { packet.context := struct { byte packet_size, content_size; }; event.header := struct { byte id; }; };
        event { name = e; fields := struct { string text; }; };";
    // Each packet has two events and two bytes of padding.
    let stream = [80, 64, 0, b'a', 0, 0, b'b', 0, 0, 0].repeat(2);
    for end in 1..=stream.len() {
        let problems = decode(metadata, &stream[..end]).unwrap().problems();
        assert_eq!(problems["truncated"].is_null(), end % 10 == 0, "{end}: {problems}");
    }
    let problem = &decode(metadata, &[8, 200, 0, 1, 2, 3]).unwrap().0["source"]["problems"][0];
    assert_eq!((&problem["kind"], &problem["severity"]), (&json!("damaged"), &json!("lost")));
}

#[test]
fn a_packet_in_two_snapshots_of_one_trace_counts_once() {
    let metadata = |uuid| {
        format!(
            r#"typealias integer {{ size = 8; }} := byte;
            trace {{ byte_order = le; uuid = "{uuid}"; packet.header := struct {{ byte stream_instance_id; }}; }};
            stream {{
                packet.context := struct {{ byte timestamp_begin, packet_size, packet_seq_num; }};
                event.header := struct {{ byte timestamp; }};
            }};
            event {{ name = e; fields := struct {{ byte x; }}; }};"#
        )
    };
    // Each packet has two events.
    let stream = |numbers: [u8; 3]| numbers.map(|n| [0, 10 * n, 64, n, 10 * n + 1, 7, 10 * n + 2, 7]).concat();
    for (uuid, numbers, events, problems) in [
        ("a", [1, 2, 3], 8, json!({"repeated_packets": 2})),
        ("a", [5, 6, 7], 12, json!({"lost_packets": 2})),
        ("b", [1, 2, 3], 12, json!({})),
    ] {
        let (first, second) = (metadata("a"), metadata(uuid));
        let files = [
            ("0/metadata", first.as_bytes()),
            ("0/stream", &stream([0, 1, 2])),
            ("1/metadata", second.as_bytes()),
            ("1/stream", &stream(numbers)),
        ];
        let answer = try_open(&files).unwrap().answer();
        assert_eq!(
            (answer.sum("events.by_name", "count"), answer.problems()),
            (events, problems),
            "{uuid} {numbers:?}"
        );
    }
}

#[test]
fn zeros_are_events_in_a_whole_packet_and_not_at_the_end_of_an_unfinished_one() {
    let metadata = "typealias integer { size = 8; } := byte; trace { byte_order = le; };
        stream { packet.context := struct { integer { size = 32; } packet_size; }; event.header := struct { byte id; }; };
        event { name = e; fields := struct { byte first, second; }; };";
    // The second event is all zeros, and the third ends with a zero.
    let events = [0, 1, 1, 0, 0, 0, 0, 7, 0];
    for (zeros, missing_bytes, expected) in [(30, 0, 13), (30, 3, 3), (0, 3, 3), (3 << 20, 3, 3)] {
        let bits = 8 * (4 + events.len() + zeros + missing_bytes) as u32;
        let answer = decode(metadata, &[&bits.to_le_bytes()[..], &events, &vec![0; zeros]].concat()).unwrap();
        assert_eq!(answer.0["source"]["events"], expected, "{zeros} zeros, {missing_bytes} bytes missing");
        assert_eq!(answer.problems()["truncated"].is_null(), missing_bytes == 0);
    }
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn clocks_of_any_width_are_read_at_any_bit_in_both_orders(
        before in 1..20usize, bits in 2..=64usize, is_big: bool, steps in prop::collection::vec(0..1u64 << 40, 2..900),
    ) {
        let (mut stream, mut times) = (Vec::new(), vec![0]);
        for step in steps {
            let time = times[times.len() - 1] + step % (1 << bits.min(41));
            times.push(time);
            stream.extend((0..before).map(|bit| bit % 3 > 0));
            stream.extend((0..bits).map(|bit| time >> if is_big { bits - 1 - bit } else { bit } & 1 == 1));
            stream.extend([true; 8]);
        }
        let byte = |bits: &[bool]| bits.iter().zip(0..).map(|(&bit, at)| u8::from(bit) << if is_big { 7 - at } else { at }).sum();
        let header = format!("integer {{ size = {before}; align = 1; }} x; integer {{ size = {bits}; align = 1; }} timestamp;");
        let metadata = tsdl(if is_big { "be" } else { "le" }, &header, "integer { size = 8; align = 1; } y;");
        let answer = decode(&metadata, &stream.chunks(8).map(byte).collect::<Vec<u8>>());
        let source = &answer.unwrap().0["source"];
        prop_assert_eq!(json!([source["events"], source["duration_ns"]]), json!([times.len() - 1, times[times.len() - 1] - times[1]]));
    }

    #[test]
    fn damage_to_metadata_or_streams_gives_a_report_or_a_sentence(changes in prop::collection::vec((any::<bool>(), any::<Index>(), any::<u8>()), 1..8), end: Index) {
        let mut files = ["metadata", "channel0_0"].map(|name| fixture(&format!("two-threads-ctf/kernel/{name}")));
        for (is_stream, at, byte) in changes {
            *at.get_mut(&mut files[usize::from(is_stream)]) = if is_stream { byte } else { b'0' + byte % 10 };
        }
        match try_open(&[("t/metadata", &files[0]), ("t/stream", &files[1][..=end.index(files[1].len())])]) {
            Ok(mut engine) => prop_assert_eq!(engine.answer().sum("events.by_name", "count") as u64, engine.source().events),
            Err(error) => prop_assert!(error.to_string().starts_with("t/metadata is not CTF metadata that can be read: ")),
        }
    }
}

#[test]
fn a_reused_id_is_a_new_thread_after_a_fork_or_an_exit() {
    let metadata = "/* CTF 1.8 */ typealias integer { size = 8; } := byte; trace { byte_order = le; };
        clock { name = c; }; typealias integer { size = 8; map = clock.c.value; } := time;
        stream { event.header := struct { byte id; time timestamp; }; };
        event { name = sched_switch; id = 0; fields := struct { byte prev_tid; byte next_tid; string next_comm; }; };
        event { name = sched_process_fork; id = 1; fields := struct { byte parent_tid; byte child_tid; }; };
        event { name = sched_process_exit; id = 2; fields := struct { byte tid; }; };
        event { name = tick; id = 3; fields := struct { byte n; }; };";
    let switch = |time, old, new, name| vec![0, time, old, new, name, 0];
    for between in [vec![1, 3, 9, 7], vec![2, 3, 7]] {
        let stream = [switch(1, 0, 7, b'a'), switch(2, 7, 0, b'i'), between, switch(4, 0, 7, b'b'), vec![3, 9, 0]];
        let files = [("t/metadata", metadata.as_bytes()), ("t/0", &stream.concat())];
        let threads = try_open(&files).unwrap().answer().cells("cpu.by_thread", "name tid running");
        assert_eq!(threads, json!([["b", 7, 5], ["a", 7, 1]]));
    }
}
