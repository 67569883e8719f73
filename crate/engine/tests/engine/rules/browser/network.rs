//! The rules on a page's requests.

use serde_json::{Value, json};

use super::{MS, assert_calm, click, page};

fn mark(name: &str, time: i64, data: &Value) -> Value {
    json!({"ph": "I", "pid": 1, "tid": 1, "cat": "devtools.timeline", "name": name, "ts": time * 1000, "args": {"data": data}})
}

/// A page load that starts at 10 ms and paints at these times.
fn load(first: i64, largest: i64) -> Vec<Value> {
    let data = json!({"navigationId": "N", "isLoadingMainFrame": true});
    let marks =
        [("navigationStart", 10), ("firstContentfulPaint", first), ("largestContentfulPaint::Candidate", largest)];
    [marks.map(|(name, time)| mark(name, time, &data)).to_vec(), click(0, 1, &[])].concat()
}

/// A network request of the page.
fn request(url: &str, start: i64, end: i64, blocking: &str) -> Vec<Value> {
    let data = json!({"requestId": format!("{start} {url}"), "url": url, "renderBlocking": blocking});
    let event = |(name, time)| mark(name, time, &data);
    [("ResourceSendRequest", start), ("ResourceFinish", end)]
        .map(event)
        .into_iter()
        .chain(click(start, 1, &[]))
        .collect()
}

#[test]
fn a_slow_request_is_a_warning_if_it_blocks_rendering() {
    let answer = page(&request("/a.js", 100, 600, "blocking"));
    answer.assert_verdict("browser.blocking_request", json!({"url": "/a.js", "time": 500 * MS}));
    assert_eq!(answer.cells("browser.requests", "url duration blocking"), json!([["/a.js", 500 * MS, "yes"]]));
    assert_calm(&page(&request("/a.js", 100, 599, "blocking")), "browser");
    let calm = page(&request("/a.js", 100, 1900, "non_blocking"));
    assert_calm(&calm, "browser");
    assert!(calm.findings()[0].contains("and takes 1.80 s"), "{:?}", calm.findings());
    assert_calm(&page(&request("/a.js", 100, 1900, "in_body_parser_blocking")), "browser");
}

#[test]
fn requests_in_a_row_are_a_chain_unless_they_poll_one_url() {
    let row = |step: i64, url: fn(i64) -> String| {
        page(&(0..4).flat_map(|n| request(&url(n), n * step, n * step + 300, "")).collect::<Vec<_>>())
    };
    row(310, |n| format!("/{n}")).assert_verdict("browser.request_chain", json!({"count": 4, "time": 1230 * MS}));
    assert_calm(&row(290, |n| format!("/{n}")), "browser");
    assert_calm(&row(360, |n| format!("/{n}")), "browser");
    assert_calm(&row(310, |_| "/poll".to_owned()), "browser");
    assert_calm(&row(310, |n| format!("/poll?t={n}")), "browser");
}

#[test]
fn requests_that_take_turns_on_several_connections_are_no_chain() {
    let image = |n: i64| request(&format!("/{n}.png"), n / 6 * 310, n / 6 * 310 + 300, "");
    assert_calm(&page(&(0..24).flat_map(image).collect::<Vec<_>>()), "browser");
}

#[test]
fn three_requests_are_a_chain_if_starting_them_together_would_save_a_second() {
    let row = |length: i64| {
        page(&(0..3).flat_map(|n| request(&format!("/{n}"), n * length, (n + 1) * length, "")).collect::<Vec<_>>())
    };
    row(500).assert_verdict("browser.request_chain", json!({"count": 3, "time": 1500 * MS}));
    assert_calm(&row(490), "browser");
}

#[test]
fn short_requests_that_block_rendering_in_a_row_add_up() {
    let styles = |step: i64| {
        page(
            &(0..3)
                .flat_map(|n| request(&format!("/{n}.css"), n * step, n * step + 200, "blocking"))
                .collect::<Vec<_>>(),
        )
    };
    styles(210).assert_verdict("browser.blocking_request", json!({"url": "/0.css", "time": 620 * MS}));
    assert!(styles(210).verdict()["advice"].as_str().unwrap().contains("@import"));
    assert_calm(&styles(0), "browser");
    assert_calm(&styles(300), "browser");
}

#[test]
fn the_request_for_a_document_starts_in_the_browser() {
    let answer = |first_byte: f64| {
        let data = json!({"requestId": "N", "url": "/cart", "timing": {"receiveHeadersEnd": first_byte}});
        let mut asked = mark("ResourceWillSendRequest", 12, &data);
        asked["pid"] = 2.into();
        let steps = [("ResourceSendRequest", 950), ("ResourceReceiveResponse", 951), ("ResourceFinish", 1000)];
        page(&[load(1100, 1200), vec![asked], steps.map(|(name, time)| mark(name, time, &data)).to_vec()].concat())
    };
    let slow = answer(900.5);
    assert_eq!(slow.cells("browser.requests", "start duration first_byte"), json!([[12 * MS, 988 * MS, 900_500_000]]));
    assert_eq!(slow.cells("browser.totals", "first_paint largest_paint"), json!([[1090 * MS, 1190 * MS]]));
    slow.assert_verdict("browser.slow_server", json!({"url": "/cart", "time": 900_500_000}));
    // The browser took long to start the page's process.
    assert_calm(&answer(30.0), "browser");
}

#[test]
fn a_slow_request_is_blamed_if_the_largest_paint_follows_it() {
    let answer = |painted| page(&[load(50, painted), request("/api", 100, 1300, "")].concat());
    answer(1320).assert_verdict("browser.late_content", json!({"url": "/api", "time": 1200 * MS}));
    assert_calm(&answer(60), "browser");
    assert_calm(&answer(1900), "browser");
}

#[test]
fn redirects_count_towards_the_first_byte() {
    let data = |url| json!({"requestId": "N", "url": url, "timing": {"receiveHeadersEnd": 5}});
    let steps = [
        ("ResourceWillSendRequest", 12, ""),
        ("ResourceWillSendRequest", 912, ""),
        ("ResourceSendRequest", 950, "/"),
        ("ResourceSendRequest", 951, "/cart"),
        ("ResourceReceiveResponse", 952, ""),
        ("ResourceFinish", 1000, ""),
    ];
    let answer =
        page(&[load(1100, 1200), steps.map(|(name, time, url)| mark(name, time, &data(url))).to_vec()].concat());
    answer.assert_verdict("browser.slow_server", json!({"url": "/cart", "time": 905 * MS}));
    assert_eq!(answer.verdict()["title"], "Redirects delay the page.");
}

#[test]
fn a_late_paint_is_a_warning_only_if_nothing_explains_it() {
    page(&load(50, 2600)).assert_verdict("browser.slow_load", json!({"time": 2590 * MS}));
    assert_calm(&page(&load(50, 2500)), "browser");
    assert_eq!(page(&[load(50, 2600), request("/api", 100, 2550, "")].concat()).alarms(), ["browser.late_content"]);
}

#[test]
fn layout_shifts_add_up_within_a_burst_unless_an_input_causes_them() {
    let answer = |shifts: &[(i64, bool)]| {
        let shift = |&(time, is_input): &(i64, bool)| {
            mark("LayoutShift", time, &json!({"weighted_score_delta": 0.0625, "had_recent_input": is_input}))
        };
        page(&shifts.iter().map(shift).chain(click(0, 1, &[])).collect::<Vec<_>>())
    };
    answer(&[(100, false), (900, false)]).assert_verdict("browser.layout_shift", json!({"score": 0.125}));
    for calm in [answer(&[(100, false), (1200, false)]), answer(&[(100, false), (900, true)])] {
        assert_calm(&calm, "browser");
        assert_eq!(calm.cells("browser.totals", "layout_shift"), json!([[0.0625]]));
    }
}

#[test]
fn a_request_that_ends_after_the_first_paint_has_not_blocked_it() {
    let answer = |painted| page(&[load(painted, painted), request("/a.js", 100, 900, "blocking")].concat());
    answer(950).assert_verdict("browser.blocking_request", json!({"time": 800 * MS}));
    assert_calm(&answer(130), "browser");
}

#[test]
fn a_slow_answer_of_a_service_worker_is_not_blamed_on_the_server() {
    let data =
        json!({"requestId": "N", "url": "/cart", "fromServiceWorker": true, "timing": {"receiveHeadersEnd": 900}});
    let steps = [
        ("ResourceWillSendRequest", 12),
        ("ResourceSendRequest", 950),
        ("ResourceReceiveResponse", 951),
        ("ResourceFinish", 1000),
    ];
    let answer = page(&[load(1100, 1200), steps.map(|(name, time)| mark(name, time, &data)).to_vec()].concat());
    assert_eq!(answer.verdict()["title"], "The page waits for its service worker.");
}

#[test]
fn a_comparison_of_page_loads_starts_with_the_largest_paint() {
    let run = |painted| crate::support::open(super::trace("CrRendererMain", &load(50, painted)));
    let totals = crate::support::compared(run(210), run(1010), &[]).cells("compare.totals", "name before after");
    assert_eq!(totals[0], json!(["Largest contentful paint", 200 * MS, 1000 * MS]));
}

#[test]
fn a_click_that_is_painted_late_is_a_warning() {
    let answer = |length: i64, interaction: u32| {
        let event = |id: u32, start: i64, handlers: i64| {
            let data = json!({"interactionId": interaction, "processingStart": 5, "processingEnd": 5 + handlers});
            [("b", start), ("e", 100 + length)].map(|(phase, time)| {
                let mut edge = mark("EventTiming", time, if phase == "b" { &data } else { &serde_json::Value::Null });
                (edge["ph"], edge["id"]) = (phase.into(), id.into());
                edge
            })
        };
        page(&[load(50, 60), event(1, 100, 2).to_vec(), event(2, 101, 150).to_vec()].concat())
    };
    answer(245, 7).assert_verdict("browser.slow_interaction", json!({"time": 245 * MS, "handlers": 152 * MS}));
    assert_calm(&answer(200, 7), "browser");
    assert_calm(&answer(245, 0), "browser");
}
