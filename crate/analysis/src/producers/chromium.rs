//! Chromium's tracing, and the Performance panel of its DevTools.

use super::{PLAIN, Pattern, Producer, Role, Sign};

const TASKS: &[&str] = &[
    "TaskQueueManager::ProcessTaskFromWorkQueue",
    "ThreadControllerImpl::DoWork",
    "ThreadController active",
    "SimpleWatcher::OnHandleReady",
    "Receive mojo message",
    "Receive mojo reply",
    "EpollEvent",
    "OnLibevent",
];

pub const CHROMIUM: Producer = Producer {
    title: "Chromium",
    signs: &[Sign::Thread(&[
        "CrBrowserMain",
        "CrRendererMain",
        "CrGpuMain",
        "Chrome_IOThread",
        "Chrome_ChildIOThread",
    ])],
    roles: &[
        (Pattern::NameEnd("RunTask"), Role::Task),
        (Pattern::Names(TASKS), Role::Task),
        (Pattern::NameStart("WaitableEvent::"), Role::Wait),
        (Pattern::NameStart("ScopedBlockingCall"), Role::Wait),
        (Pattern::NameEnd("::Wait"), Role::Wait),
        (Pattern::Name("CpuProfiler::StartProfiling"), Role::Wait),
    ],
    advice: "Group by the argument “src_func” to see who posted the tasks.",
    ..PLAIN
};

/// What a thread that runs JavaScript spends time on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Activity {
    Script,
    /// Style or layout that a script waits for.
    ForcedLayout,
    Style,
    Layout,
    Paint,
    Parsing,
    Gc,
    /// A request or a file call that a script waits for.
    SyncCall,
    /// The profiler's own start.
    Profiler,
    Other,
}

impl Activity {
    pub const COUNT: usize = Activity::Other as usize + 1;
}

/// The activity that a span's name tells, in DevTools' categories or in those of Blink and V8.
pub fn activity(name: &str) -> Option<Activity> {
    Some(match name {
        "FunctionCall" | "EvaluateScript" | "EventDispatch" | "TimerFire" | "FireAnimationFrame"
        | "FireIdleCallback" | "RunMicrotasks" | "v8.callFunction" | "v8.run" | "v8.evaluateModule" | "V8.Execute" => {
            Activity::Script
        }
        "UpdateLayoutTree" | "RecalculateStyles" | "Document::recalcStyle" => Activity::Style,
        "Layout" | "LocalFrameView::layout" => Activity::Layout,
        "Paint"
        | "PrePaint"
        | "Layerize"
        | "Commit"
        | "UpdateLayerTree"
        | "Blink.Paint.UpdateTime"
        | "Blink.PrePaint.UpdateTime" => Activity::Paint,
        "ParseHTML" | "ParseAuthorStyleSheet" => Activity::Parsing,
        "MinorGC" | "MajorGC" => Activity::Gc,
        _ if name.starts_with("V8.GC") || name.starts_with("BlinkGC.") => Activity::Gc,
        "URLLoader::loadSynchronously" | "WebURLLoaderImpl::loadSynchronously" => Activity::SyncCall,
        "CpuProfiler::StartProfiling" | "V8.InvokeApiInterruptCallbacks" => Activity::Profiler,
        _ => return None,
    })
}

/// Whether such a span holds all tasks that the thread runs without a rest.
pub fn holds_tasks(name: &str) -> bool {
    name == "ThreadController active"
}

/// What starts a task with such a span, in words.
pub fn trigger(name: &str) -> Option<&'static str> {
    Some(match name {
        "TimerFire" => "a timer",
        "FireAnimationFrame" => ANIMATION_FRAME,
        "FireIdleCallback" => "an idle callback",
        "RunMicrotasks" => "a promise callback",
        "EvaluateScript" | "v8.evaluateModule" => "the script loader",
        _ => return None,
    })
}

pub const ANIMATION_FRAME: &str = "an animation frame";

/// Whether the thread runs a page.
pub fn is_page_thread(thread: &str, process: &str) -> bool {
    thread == "CrRendererMain" && !is_browser_window(process)
}

/// Chromium draws parts of its own window as pages too. A process that starts during a trace is named by its command line.
pub fn is_browser_window(process: &str) -> bool {
    process.starts_with("WebUI") || process.contains("--top-chrome-webui")
}
