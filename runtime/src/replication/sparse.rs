//! An array whose indices a peer or a file chooses.

use std::ops::{Index, IndexMut};

const PAGE: usize = 512;

/// It grows with defaults like a vector, but page by page. One far index then costs a page, where
/// a vector would be filled up to it again after every change of level.
#[derive(Debug, Default)]
pub(crate) struct Sparse<T> {
    pages: Vec<Vec<T>>,
    /// The items in all pages.
    len: usize,
}

impl<T: Default> Sparse<T> {
    /// An item that was never made may be missing, or the default.
    #[inline]
    pub fn get(&self, index: usize) -> Option<&T> {
        self.pages.get(index / PAGE)?.get(index % PAGE)
    }

    #[inline]
    pub fn get_mut(&mut self, index: usize) -> Option<&mut T> {
        self.pages.get_mut(index / PAGE)?.get_mut(index % PAGE)
    }

    /// The item, which starts as the default.
    #[inline]
    pub fn make(&mut self, index: usize) -> &mut T {
        if self.pages.len() <= index / PAGE {
            self.pages.resize_with(index / PAGE + 1, Vec::new);
        }
        let (page, at) = (&mut self.pages[index / PAGE], index % PAGE);
        if page.len() <= at {
            self.len += at + 1 - page.len();
            page.resize_with(at + 1, T::default);
        }
        &mut page[at]
    }

    /// The items with their indices, ascending.
    pub fn iter(&self) -> impl Iterator<Item = (usize, &T)> {
        self.pages.iter().enumerate().flat_map(|(number, page)| (number * PAGE..).zip(page))
    }

    /// The index after the last item.
    pub fn end(&self) -> usize {
        self.pages.last().map_or(0, |page| (self.pages.len() - 1) * PAGE + page.len())
    }

    /// Its memory, without spare capacity and what the items point to.
    pub fn bytes(&self) -> usize {
        size_of_val(&self.pages[..]) + self.len * size_of::<T>()
    }
}

impl<T> Index<usize> for Sparse<T> {
    type Output = T;

    #[inline]
    fn index(&self, index: usize) -> &T {
        &self.pages[index / PAGE][index % PAGE]
    }
}

impl<T> IndexMut<usize> for Sparse<T> {
    #[inline]
    fn index_mut(&mut self, index: usize) -> &mut T {
        &mut self.pages[index / PAGE][index % PAGE]
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use super::*;

    #[test]
    fn it_agrees_with_a_tree() {
        let mut random = fastrand::Rng::with_seed(1);
        let (mut array, mut oracle) = (Sparse::<Option<u32>>::default(), BTreeMap::new());
        for value in 0..300 {
            let index = random.usize(..9) * PAGE + [0, 1, 77, PAGE - 1][random.usize(..4)];
            assert_eq!(array.get(index).copied().flatten(), oracle.insert(index, value));
            *array.make(index) = Some(value);
            let held = array.iter().filter_map(|(index, item)| Some((index, (*item)?)));
            assert!(held.eq(oracle.clone()));
            assert_eq!(array.end(), oracle.last_key_value().unwrap().0 + 1);
            assert_eq!(array.len, array.iter().count());
        }
    }
}
