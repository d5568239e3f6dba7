//! The operators. None of them can fail: integers saturate, and a division by zero gives zero.

macro_rules! operators {
    ($($variant:ident $symbol:literal $precedence:literal)*) => {
        /// An operation on two values.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Operator {
            $(#[doc = concat!("`", $symbol, "`.")] $variant,)*
        }

        impl Operator {
            /// The operator that is written as `symbol`.
            pub fn named(symbol: &str) -> Option<Self> {
                match symbol { $($symbol => Some(Self::$variant),)* _ => None }
            }

            /// How it is written.
            pub fn symbol(self) -> &'static str {
                match self { $(Self::$variant => $symbol,)* }
            }

            /// How tightly it binds in Rust.
            pub(super) fn precedence(self) -> u8 {
                match self { $(Self::$variant => $precedence,)* }
            }
        }
    };
}

operators! {
    Or "||" 1 And "&&" 2
    Equal "==" 3 NotEqual "!=" 3 Less "<" 3 LessOrEqual "<=" 3 Greater ">" 3 GreaterOrEqual ">=" 3
    BitOr "|" 4 BitXor "^" 5 BitAnd "&" 6 ShiftLeft "<<" 7 ShiftRight ">>" 7
    Add "+" 8 Subtract "-" 8 Multiply "*" 9 Divide "/" 9 Remainder "%" 9
    Min "min" 12 Max "max" 12
}

impl Operator {
    /// Whether it compares two numbers.
    pub fn is_comparison(self) -> bool {
        self.precedence() == Self::Equal.precedence()
    }

    /// Whether it takes only integers.
    pub fn is_bitwise(self) -> bool {
        (Self::BitOr.precedence()..=Self::ShiftLeft.precedence()).contains(&self.precedence())
    }

    /// Its result for integers, with 1 and 0 for `true` and `false`.
    #[inline]
    pub fn on_ints(self, a: i128, b: i128) -> i128 {
        // Most operands are small, and 128-bit products and quotients are calls into a library.
        if let (Ok(a), Ok(b)) = (a.try_into(), b.try_into())
            && let Some(result) = self.on_narrow_ints(a, b)
        {
            return result.into();
        }
        match self {
            Self::Add => a.saturating_add(b),
            Self::Subtract => a.saturating_sub(b),
            Self::Multiply => a.saturating_mul(b),
            Self::Divide if b == 0 => 0,
            Self::Divide => a.saturating_div(b),
            Self::Remainder => a.checked_rem(b).unwrap_or(0),
            Self::Min => a.min(b),
            Self::Max => a.max(b),
            Self::BitOr | Self::Or => a | b,
            Self::BitAnd | Self::And => a & b,
            Self::BitXor => a ^ b,
            Self::ShiftLeft => a.saturating_mul(2_i128.saturating_pow(b.clamp(0, 127) as u32)),
            Self::ShiftRight => a >> b.clamp(0, 127),
            _ => self.compare(a, b).into(),
        }
    }

    /// The same as [`Self::on_ints`], or `None` where that is not plain 64-bit arithmetic.
    #[inline]
    pub(crate) fn on_narrow_ints(self, a: i64, b: i64) -> Option<i64> {
        match self {
            Self::Add => a.checked_add(b),
            Self::Subtract => a.checked_sub(b),
            Self::Multiply => a.checked_mul(b),
            Self::Divide => a.checked_div(b),
            Self::Remainder => a.checked_rem(b),
            Self::Min => Some(a.min(b)),
            Self::Max => Some(a.max(b)),
            Self::BitOr | Self::Or => Some(a | b),
            Self::BitAnd | Self::And => Some(a & b),
            Self::BitXor => Some(a ^ b),
            Self::ShiftLeft => (0..63).contains(&b).then(|| a.checked_mul(1 << b))?,
            Self::ShiftRight => Some(a >> b.clamp(0, 63)),
            _ => Some(self.compare(a, b).into()),
        }
    }

    /// The result of arithmetic on floats. An operator that is none gives zero.
    #[inline]
    pub fn on_floats(self, a: f64, b: f64) -> f64 {
        match self {
            Self::Add => a + b,
            Self::Subtract => a - b,
            Self::Multiply => a * b,
            Self::Divide if b != 0.0 => a / b,
            Self::Remainder if b != 0.0 => libm::fmod(a, b),
            Self::Min => a.min(b),
            Self::Max => a.max(b),
            _ => 0.0,
        }
    }

    /// The result of a comparison. An operator that is none gives `false`.
    #[inline]
    pub fn compare<T: PartialOrd>(self, a: T, b: T) -> bool {
        match self {
            Self::Equal => a == b,
            Self::NotEqual => a != b,
            Self::Less => a < b,
            Self::LessOrEqual => a <= b,
            Self::Greater => a > b,
            Self::GreaterOrEqual => a >= b,
            _ => false,
        }
    }
}
