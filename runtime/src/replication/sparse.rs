//! Arrays by slot or index that hold only what is in use, in pages of 64.

use std::ops::{Index, IndexMut};

use smallvec::SmallVec;

/// Values by the number of their page, which is below 2^14. Each number up to the highest costs two
/// bytes.
#[derive(Debug, Default)]
pub(crate) struct Pages<P> {
    /// By number, the position in `pages`, or [`NO_PAGE`].
    directory: Vec<u16>,
    pages: Vec<(u16, P)>,
}

const NO_PAGE: u16 = u16::MAX;

impl<P: Default> Pages<P> {
    /// The page, which starts as the default.
    #[inline]
    pub fn make(&mut self, number: usize) -> &mut P {
        if self.get(number).is_none() {
            self.add(number);
        }
        &mut self.pages[usize::from(self.directory[number])].1
    }

    /// Both vectors grow by less than usual, since every peer has some.
    fn add(&mut self, number: usize) {
        if self.directory.len() <= number {
            let len = (number + 1).next_multiple_of(64);
            self.directory.reserve_exact(len - self.directory.len());
            self.directory.resize(len, NO_PAGE);
        }
        if self.pages.len() == self.pages.capacity() {
            self.pages.reserve_exact(self.pages.len() / 4 + 4);
        }
        self.directory[number] = self.pages.len() as u16;
        self.pages.push((number as u16, P::default()));
    }
}

impl<P> Pages<P> {
    #[inline]
    pub fn len(&self) -> usize {
        self.pages.len()
    }

    #[inline]
    pub fn get(&self, number: usize) -> Option<&P> {
        Some(&self.pages.get(usize::from(*self.directory.get(number)?))?.1)
    }

    #[inline]
    pub fn get_mut(&mut self, number: usize) -> Option<&mut P> {
        Some(&mut self.pages.get_mut(usize::from(*self.directory.get(number)?))?.1)
    }

    pub fn remove(&mut self, number: usize) {
        let Some(position) = self.directory.get_mut(number).filter(|it| **it != NO_PAGE) else {
            return;
        };
        let position = std::mem::replace(position, NO_PAGE);
        self.pages.swap_remove(position.into());
        if let Some(&(moved, _)) = self.pages.get(usize::from(position)) {
            self.directory[usize::from(moved)] = position;
        }
        if self.pages.capacity() > 2 * self.pages.len() + 16 {
            self.pages.shrink_to(self.pages.len() * 5 / 4);
        }
    }

    /// The pages with their numbers, in no particular order.
    #[inline]
    pub fn iter(&self) -> impl Iterator<Item = (usize, &P)> {
        self.pages.iter().map(|(number, page)| (usize::from(*number), page))
    }

    #[inline]
    pub fn iter_mut(&mut self) -> impl Iterator<Item = (usize, &mut P)> {
        self.pages.iter_mut().map(|(number, page)| (usize::from(*number), page))
    }

    fn ascending(&self) -> impl DoubleEndedIterator<Item = (usize, &P)> {
        (0..self.directory.len()).filter_map(|number| Some((number, self.get(number)?)))
    }

    pub fn into_pages(self) -> impl Iterator<Item = P> {
        self.pages.into_iter().map(|(_, page)| page)
    }
}

/// The positions of the bits that are set, ascending.
#[inline]
pub(crate) fn ones(mut bits: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let position = (bits != 0).then(|| bits.trailing_zeros() as usize)?;
        bits &= bits - 1;
        Some(position)
    })
}

/// Items at some of 64 places.
#[derive(Debug, Default)]
pub(crate) struct Page<T> {
    taken: u64,
    items: SmallVec<[T; 1]>,
}

impl<T> Page<T> {
    #[inline]
    pub fn has(&self, place: usize) -> bool {
        self.taken >> place & 1 == 1
    }

    pub fn is_empty(&self) -> bool {
        self.taken == 0
    }

    #[inline]
    fn rank(&self, place: usize) -> usize {
        rank(self.taken, place)
    }

    /// For many lookups in a row.
    #[inline(always)]
    pub fn open(&mut self) -> OpenPage<'_, T> {
        OpenPage { taken: self.taken, items: &mut self.items }
    }

    #[inline]
    pub fn get(&self, place: usize) -> Option<&T> {
        self.has(place).then(|| &self.items[self.rank(place)])
    }

    #[inline]
    pub fn get_mut(&mut self, place: usize) -> Option<&mut T> {
        let rank = self.has(place).then(|| self.rank(place))?;
        Some(&mut self.items[rank])
    }

    /// The item, which starts as the default.
    #[inline]
    pub fn make(&mut self, place: usize) -> &mut T
    where
        T: Default,
    {
        let rank = self.rank(place);
        if !self.has(place) {
            self.taken |= 1 << place;
            self.items.insert(rank, T::default());
        }
        &mut self.items[rank]
    }

    pub fn remove(&mut self, place: usize) -> Option<T> {
        let item = self.has(place).then(|| self.items.remove(self.rank(place)))?;
        self.taken &= !(1 << place);
        if self.items.capacity() > 3 * self.items.len() {
            self.items.shrink_to_fit();
        }
        Some(item)
    }
}

pub(crate) struct OpenPage<'a, T> {
    taken: u64,
    items: &'a mut [T],
}

impl<T> OpenPage<'_, T> {
    #[inline(always)]
    pub fn get_mut(&mut self, place: usize) -> Option<&mut T> {
        self.items.get_mut(rank(self.taken, place)).filter(|_| self.taken >> place & 1 == 1)
    }
}

/// How many items lie before a place. Most targets have no instruction for counting bits.
#[inline(always)]
fn rank(taken: u64, place: usize) -> usize {
    match taken {
        u64::MAX => place,
        _ => (taken & ((1 << place) - 1)).count_ones() as usize,
    }
}

/// An array whose indices, which are below 2^20, a peer or a file chooses.
#[derive(Debug, Default)]
pub(crate) struct Sparse<T> {
    pages: Pages<Page<T>>,
    len: usize,
    end: usize,
}

impl<T: Default> Sparse<T> {
    #[inline]
    pub fn get(&self, index: usize) -> Option<&T> {
        self.pages.get(index / 64)?.get(index % 64)
    }

    #[inline]
    pub fn get_mut(&mut self, index: usize) -> Option<&mut T> {
        self.pages.get_mut(index / 64)?.get_mut(index % 64)
    }

    /// The item, which starts as the default.
    #[inline]
    pub fn make(&mut self, index: usize) -> &mut T {
        if self.get(index).is_none() {
            return self.add(index);
        }
        &mut self[index]
    }

    #[cold]
    fn add(&mut self, index: usize) -> &mut T {
        let page = self.pages.make(index / 64);
        self.len += 1;
        self.end = self.end.max(index + 1);
        page.make(index % 64)
    }

    pub fn remove(&mut self, index: usize) -> Option<T> {
        let page = self.pages.get_mut(index / 64)?;
        let item = page.remove(index % 64)?;
        if page.is_empty() {
            self.pages.remove(index / 64);
        }
        self.len -= 1;
        Some(item)
    }

    /// The items with their indices, ascending.
    pub fn iter(&self) -> impl Iterator<Item = (usize, &T)> {
        let pages = self.pages.ascending();
        pages.flat_map(|(number, page)| {
            ones(page.taken).map(move |place| 64 * number + place).zip(&page.items)
        })
    }

    /// The index after the highest that has had an item.
    pub fn end(&self) -> usize {
        self.end
    }

    /// Its memory, without spare capacity and what the items point to.
    pub fn bytes(&self) -> usize {
        size_of_val(&self.pages.directory[..]) + 32 * self.pages.len() + self.len * size_of::<T>()
    }
}

impl<T: Default> Index<usize> for Sparse<T> {
    type Output = T;

    #[inline]
    fn index(&self, index: usize) -> &T {
        self.get(index).expect("the item was made")
    }
}

impl<T: Default> IndexMut<usize> for Sparse<T> {
    #[inline]
    fn index_mut(&mut self, index: usize) -> &mut T {
        self.get_mut(index).expect("the item was made")
    }
}

/// An array that is mostly full wherever it is used at all. It grows without moving its items.
#[derive(Debug)]
pub(crate) struct Chunked<T>(Vec<Option<Box<[T; 64]>>>);

impl<T> Default for Chunked<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<T> Chunked<T> {
    /// An item that was never made may be missing, or the default.
    #[inline]
    pub fn get(&self, index: usize) -> Option<&T> {
        Some(&self.page(index / 64)?[index % 64])
    }

    #[inline]
    pub fn get_mut(&mut self, index: usize) -> Option<&mut T> {
        Some(&mut self.0.get_mut(index / 64)?.as_mut()?[index % 64])
    }

    #[inline]
    pub fn page(&self, number: usize) -> Option<&[T; 64]> {
        self.0.get(number)?.as_deref()
    }

    #[inline]
    pub fn make(&mut self, index: usize) -> &mut T
    where
        T: Default,
    {
        if self.0.len() <= index / 64 {
            self.0.resize_with(index / 64 + 1, || None);
        }
        let new = || Box::new(std::array::from_fn(|_| T::default()));
        &mut self.0[index / 64].get_or_insert_with(new)[index % 64]
    }

    pub fn into_pages(self) -> impl Iterator<Item = Box<[T; 64]>> {
        self.0.into_iter().flatten()
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use super::*;

    #[test]
    fn it_agrees_with_a_tree() {
        let mut random = fastrand::Rng::with_seed(1);
        let (mut array, mut oracle) = (Sparse::<u32>::default(), BTreeMap::new());
        for value in 0..6000 {
            let index = if random.bool() { random.usize(..70) } else { random.usize(..40) * 8191 };
            assert_eq!(array.get(index), oracle.get(&index));
            // It fills and empties in turn.
            if value / 1000 % 2 == 0 {
                *array.make(index) = value;
                oracle.insert(index, value);
            } else {
                assert_eq!(array.remove(index), oracle.remove(&index));
            }
            assert_eq!(array.len, oracle.len());
            if value % 50 == 0 {
                assert!(array.iter().map(|(index, item)| (index, *item)).eq(oracle.clone()));
            }
        }
    }
}
