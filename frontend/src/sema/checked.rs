//! Giving up after a fault, without a second report of it.

/// Proof that the user has been told of a fault, so that whatever depends on it can give up in silence.
#[derive(Clone, Copy, Debug)]
pub struct Reported;

pub type Checked<T> = Result<T, Reported>;

/// Resolves every item, so that each one's fault is reported, before giving up.
pub fn each<C, T, U>(
    context: &mut C,
    items: impl IntoIterator<Item = T>,
    mut resolve: impl FnMut(&mut C, T) -> Checked<U>,
) -> Checked<Vec<U>> {
    let results: Vec<_> = items.into_iter().map(|item| resolve(context, item)).collect();
    results.into_iter().collect()
}
