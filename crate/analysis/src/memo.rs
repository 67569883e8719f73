//! Results that findings and several sections share.

use std::any::Any;
use std::cell::RefCell;
use std::rc::Rc;

/// At most one value of each type for each key.
#[derive(Default)]
pub struct Memo(RefCell<Vec<(Key, Rc<dyn Any>)>>);

pub type Key = [usize; 3];

impl Memo {
    pub fn get<T: 'static>(&self, key: Key, compute: impl FnOnce() -> T) -> Rc<T> {
        let known = self
            .0
            .borrow()
            .iter()
            .filter(|(known, _)| *known == key)
            .find_map(|(_, value)| Rc::clone(value).downcast().ok());
        known.unwrap_or_else(|| {
            let value = Rc::new(compute());
            self.0.borrow_mut().push((key, value.clone()));
            value
        })
    }
}
