//! What all generated flags have in common.

/// The methods and operators of `struct $name($int)`, whose named bits are `$all`.
#[doc(hidden)]
#[macro_export]
macro_rules! __flags {
    ($name:ident($int:ty), $all:literal) => {
        impl $name {
            /// No flag.
            pub const fn empty() -> Self {
                Self(0)
            }

            /// Every flag.
            pub const fn all() -> Self {
                Self($all)
            }

            /// The flags as a number, with the first name in the lowest bit.
            pub const fn bits(self) -> $int {
                self.0
            }

            /// `None` if a bit is set that has no name.
            pub const fn from_bits(bits: $int) -> ::core::option::Option<Self> {
                match bits & !Self::all().0 {
                    0 => ::core::option::Option::Some(Self(bits)),
                    _ => ::core::option::Option::None,
                }
            }

            /// Whether no flag is set.
            pub const fn is_empty(self) -> bool {
                self.0 == 0
            }

            /// Whether all of `other` are set.
            pub const fn contains(self, other: Self) -> bool {
                self.0 & other.0 == other.0
            }

            /// Whether any of `other` is set.
            pub const fn intersects(self, other: Self) -> bool {
                self.0 & other.0 != 0
            }

            /// The flags of both, as `|` gives them.
            #[must_use]
            pub const fn union(self, other: Self) -> Self {
                Self(self.0 | other.0)
            }

            /// Sets or clears all of `other`.
            pub const fn set(&mut self, other: Self, is_set: bool) {
                self.0 = if is_set { self.0 | other.0 } else { self.0 & !other.0 };
            }
        }

        impl ::core::ops::Not for $name {
            type Output = Self;

            fn not(self) -> Self {
                Self(self.0 ^ Self::all().0)
            }
        }

        $crate::__flags!($name, BitOr bitor, BitOrAssign bitor_assign, |);
        $crate::__flags!($name, BitAnd bitand, BitAndAssign bitand_assign, &);
        $crate::__flags!($name, BitXor bitxor, BitXorAssign bitxor_assign, ^);
    };
    ($name:ident, $trait:ident $method:ident, $assign_trait:ident $assign:ident, $operator:tt) => {
        impl ::core::ops::$trait for $name {
            type Output = Self;

            fn $method(self, other: Self) -> Self {
                Self(self.0 $operator other.0)
            }
        }

        impl ::core::ops::$assign_trait for $name {
            fn $assign(&mut self, other: Self) {
                *self = Self(self.0 $operator other.0);
            }
        }
    };
}
