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
    ],
    advice: "Group by the argument “src_func” to see who posted the tasks.",
    ..PLAIN
};
