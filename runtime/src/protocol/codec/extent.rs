//! Sizes as constants, so that a derived type's can be built from those of its fields.

/// Lower bounds on a type's least and greatest size.
///
/// They leave out the padding before strings and the part of a handle that its protocol decides,
/// neither of which a type can know alone.
#[derive(Clone, Copy)]
pub struct Extent {
    pub(crate) least_bits: u64,
    worst_bits: u64,
}

impl Extent {
    /// Known sizes.
    pub const fn new(least_bits: u64, worst_bits: u64) -> Self {
        Self { least_bits, worst_bits }
    }

    /// This, and then each of the others.
    pub const fn then(mut self, mut others: &[Self]) -> Self {
        while let [other, rest @ ..] = others {
            self.least_bits = self.least_bits.saturating_add(other.least_bits);
            self.worst_bits = self.worst_bits.saturating_add(other.worst_bits);
            others = rest;
        }
        self
    }

    /// From `fewest` to `most` of this.
    pub const fn times(self, fewest: u64, most: u64) -> Self {
        Self::new(self.least_bits.saturating_mul(fewest), self.worst_bits.saturating_mul(most))
    }

    /// An index, and then one of the variants.
    pub const fn choice(index_bits: u64, mut variants: &[Self]) -> Self {
        let mut any = Self::new(u64::MAX, 0);
        while let [variant, rest @ ..] = variants {
            if variant.least_bits < any.least_bits {
                any.least_bits = variant.least_bits;
            }
            if variant.worst_bits > any.worst_bits {
                any.worst_bits = variant.worst_bits;
            }
            variants = rest;
        }
        any.then(&[Self::new(index_bits, index_bits)])
    }

    /// Whether some message of this type is certain to exceed `max_size` bytes.
    pub const fn exceeds(self, id_bits: u64, max_size: u64) -> bool {
        self.worst_bits.saturating_add(id_bits).div_ceil(8) > max_size
    }
}
