//! Splits long loops into one call per batch of rows.
//!
//! Browsers optimise a hot WebAssembly function for its next call, never for the call that is running. So one loop
//! over millions of rows stays slow to its end, while a call for each batch of them soon runs fast.

/// Rows that `for_each`, `fold` and their like visit in a call of their own.
#[derive(Clone)]
pub struct Batch<I>(pub I);

impl<I: Iterator> Iterator for Batch<I> {
    type Item = I::Item;

    #[inline]
    fn next(&mut self) -> Option<I::Item> {
        self.0.next()
    }

    #[inline(never)]
    fn fold<B, F: FnMut(B, I::Item) -> B>(self, first: B, step: F) -> B {
        self.0.fold(first, step)
    }
}

impl<I: DoubleEndedIterator> DoubleEndedIterator for Batch<I> {
    #[inline]
    fn next_back(&mut self) -> Option<I::Item> {
        self.0.next_back()
    }
}

/// Takes `step` until it gives `Ok(false)` or an error.
pub fn repeat_in_batches<E>(mut step: impl FnMut() -> Result<bool, E>) -> Result<(), E> {
    #[inline(never)]
    fn batch<E>(step: &mut impl FnMut() -> Result<bool, E>) -> Result<bool, E> {
        for _ in 0..4096 {
            if !step()? {
                return Ok(false);
            }
        }
        Ok(true)
    }
    while batch(&mut step)? {}
    Ok(())
}

/// Does as `for_each` does, for rows that do not come in batches by themselves.
pub fn for_each_in_batches<T>(rows: impl IntoIterator<Item = T>, mut visit: impl FnMut(T)) {
    let mut rows = rows.into_iter();
    let Ok(()) = repeat_in_batches(|| Ok::<_, std::convert::Infallible>(rows.next().map(&mut visit).is_some()));
}
