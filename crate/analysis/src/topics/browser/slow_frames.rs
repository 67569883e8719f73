//! Does an animation drop frames?

use tracedrop_report::{Finding, counted};
use tracedrop_trace::Nanos;

use super::blocks::ACTIVITIES;
use super::long_tasks::{RENDERING, Tasks, lasts, within};
use crate::Context;
use crate::derived::main_threads::{MainThreads, Runtime, Task};
use crate::producers::chromium::{ANIMATION_FRAME, Activity, trigger};
use crate::rule::{Rule, Severity};
use crate::wording::{percent, time};

/// A frame of this length clearly misses its turn at 60 frames per second.
const SLOW_FRAME: Nanos = Nanos(18_000_000);
const MIN_SLOW_FRAMES: usize = 10;
const MIN_SLOW_FRAME_SHARE: f64 = 0.25;

const DO_LESS: &str = "Do less in each frame: at 60 frames per second, script and rendering together have 16.7 ms.";
const COMPOSITE: &str = "Animate only transform and opacity, which need no layout and no paint. Otherwise render fewer elements in each frame.";

pub const RULE: Rule = Rule::new("browser.slow_frames", Severity::ByCost, slow_frames)
    .fires_when(|| {
        format!(
            "At least {MIN_SLOW_FRAMES} tasks that run an animation frame each work for {slow}. They are {} of the \
             animation frames. An animation without a script needs {MIN_SLOW_FRAMES} such tasks in a row that paint, with \
             under {slow} between them.",
            percent(MIN_SLOW_FRAME_SHARE),
            slow = time(SLOW_FRAME),
        )
    })
    .advising(&[DO_LESS, COMPOSITE])
    .replacing(&["spans.most_time"]);

fn of_scripts<'a>(context: Context<'a>, threads: &'a MainThreads) -> Option<Tasks<'a>> {
    let trace = context.trace;
    (threads.animation_frames >= MIN_SLOW_FRAMES).then_some(())?;
    let is_frame =
        |task: &Task| task.spans(trace).any(|(_, span)| trigger(trace.name_of(span.label)) == Some(ANIMATION_FRAME));
    let tasks = Tasks::picked(context, threads, &|task| lasts(task, SLOW_FRAME) && is_frame(task));
    let count = tasks.all.len();
    (count >= MIN_SLOW_FRAMES && count as f64 >= MIN_SLOW_FRAME_SHARE * threads.animation_frames as f64)
        .then_some(tasks)
}

/// No span marks the frames of a CSS animation. Unlike the paints of a page load, they follow each other closely.
fn without_script<'a>(context: Context<'a>, threads: &'a MainThreads) -> Option<Tasks<'a>> {
    let is_slow = |task: &Task| task.times.of(&[Activity::Paint]) > 0 && lasts(task, SLOW_FRAME);
    // A frame that a busy machine slows down does not end the row.
    let frames: Vec<_> = threads.tasks.iter().filter(|task| task.times.of(&[Activity::Paint]) > 0).collect();
    let mut rows = frames.chunk_by(|a, b| a.thread == b.thread && b.range.start - a.range.end < SLOW_FRAME);
    let has_row = rows.any(|row| row.iter().filter(|task| is_slow(task)).count() >= MIN_SLOW_FRAMES);
    has_row.then(|| Tasks::picked(context, threads, &is_slow))
}

fn slow_frames(context: Context<'_>) -> Option<Finding> {
    let threads = MainThreads::of(context, Runtime::Page);
    let tasks = of_scripts(context, &threads).or_else(|| without_script(context, &threads))?;
    let (count, times) = (tasks.all.len(), tasks.times());
    let ((activity, _), own) = ACTIVITIES.iter().zip(times.0).max_by_key(|&(_, time)| time)?;
    let text = format!(
        "The animation drops frames: {} take a median of {}, where 60 frames per second allow 16.7 ms. {activity} \
         takes {} of their time.{}",
        counted(count as u64, "slow animation frame"),
        time(tasks.all[count / 2].length()),
        percent(own as f64 / tasks.total() as f64),
        tasks.origin_sentences()
    );
    let title = format!("Slow frames{} make the animation stutter.", within(tasks.main_handler().0));
    let advice = if 2 * times.of(RENDERING) > tasks.total() { COMPOSITE } else { DO_LESS };
    Some(tasks.warning(context, Runtime::Page, title, text).advising(advice))
}
