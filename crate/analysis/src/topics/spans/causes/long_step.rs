//! Does one step hold a build up?

use tracedrop_report::Finding;

use super::Program;
use super::program::lasting;
use crate::Context;
use crate::derived::call_sites::Site;
use crate::rule::{Rule, Severity};
use crate::wording::percent;

pub const MIN_SHARE: f64 = 0.5;
pub const MIN_TIME: f64 = 1e9;

pub const LONG_STEP: Rule = Rule::new("spans.long_step", Severity::ByCost, long_step)
    .fires_when(|| {
        format!(
            "In a trace of go build or CMake, one span has an unbroken self time of {} and {} of the range. Linking \
             does not count, since it takes most of any small build.",
            lasting(MIN_TIME),
            percent(MIN_SHARE)
        )
    })
    .advising(&["Cache the result of this step, or split it into parts that can run side by side."])
    .replacing(&["threads.low_parallelism"]);

fn long_step(context: Context<'_>) -> Option<Finding> {
    let program = &Program::any(context).filter(|_| Program::of(context).is_none())?;
    let length = |site: &Site| site.longest_stretch.0.length().0 as f64;
    let is_step = |site: &Site| site.active() > 0.0 && program.name(site.callee) != "link";
    let site = program.top(&|site| if is_step(site) { length(site) } else { 0.0 })?;
    let (time, share) = (length(site), program.share(length(site)));
    let about = program.about_longest(site).map(|about| format!(" The step is {about}.")).unwrap_or_default();
    let text = format!(
        "One span of {} takes {}, {} of {}.{about}",
        program.subject(site),
        lasting(time),
        percent(share),
        program.whole()
    );
    let finding = program.finding(site, format!("One {} step holds the build up.", program.callee(site)), text);
    let finding = Finding { link: program.link_to(site.longest_stretch.1), ..finding }.warning().costing(share);
    (time >= MIN_TIME && share >= MIN_SHARE).then(|| finding.with("self", time as i128))
}
