//! Results that findings and several sections share.

use std::any::Any;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

/// At most one value of each type for each key. A thread that asks for one that is being computed waits for it.
#[derive(Default)]
pub struct Cache(Mutex<Vec<(Key, Arc<dyn Any + Send + Sync>)>>);

pub type Key = [usize; 3];

pub trait Shared: Send + Sync + 'static {}

impl<T: Send + Sync + 'static> Shared for T {}

impl Cache {
    pub fn get<T: Shared>(&self, key: Key, compute: impl FnOnce() -> T) -> Arc<T> {
        Arc::clone(self.slot(key).get_or_init(|| Arc::new(compute())))
    }

    fn slot<T: Shared>(&self, key: Key) -> Arc<OnceLock<T>> {
        let mut slots = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let known =
            slots.iter().filter(|(known, _)| *known == key).find_map(|(_, slot)| Arc::clone(slot).downcast().ok());
        known.unwrap_or_else(|| {
            let slot = Arc::new(OnceLock::new());
            slots.push((key, slot.clone()));
            slot
        })
    }
}
