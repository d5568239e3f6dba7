//! The macros of `sendtable-derive`. Their examples are here, where the runtime can compile them.

/// ```
/// sendtable::protocol! {
///     protocol Arena;
///     entity Player;
/// }
///
/// #[derive(Clone, sendtable::Entity)]
/// struct Player {
///     #[sendtable(min = -512, max = 512, step = 0.125, interpolate)]
///     x: f32,
///     #[sendtable(to = "owner")]
///     ammo: u8,
/// }
///
/// # fn main() {
/// let mut shown = Player { x: 0.0, ammo: 9 };
/// sendtable::Entity::blend(&mut shown, &Player { x: 10.0, ammo: 8 }, 0.5);
/// assert_eq!((shown.x, shown.ammo), (5.0, 9));
/// assert_eq!(Player::AMMO.index(), 1);
/// # }
/// ```
pub use sendtable_derive::Entity;

/// ```
/// sendtable::protocol! {
///     protocol Arena;
///     input Command;
/// }
///
/// #[derive(Clone, sendtable::Input)]
/// struct Command {
///     #[sendtable(type = "angle", bits = 16)]
///     yaw: f32,
///     fire: bool,
/// }
/// # fn main() {}
/// ```
pub use sendtable_derive::Input;

/// ```
/// use sendtable::Wire;
///
/// #[derive(Wire, Debug, PartialEq)]
/// enum Order {
///     Hold,
///     Advance {
///         #[sendtable(min = 0, max = 100, step = 0.5)]
///         metres: f32,
///     },
/// }
///
/// assert_eq!(Order::Advance { metres: 3.4 }.as_received()?, Order::Advance { metres: 3.5 });
/// # Ok::<(), sendtable::EncodeError>(())
/// ```
pub use sendtable_derive::Wire;

/// ```
/// use sendtable::{Codec, Wire};
///
/// sendtable::protocol! {
///     protocol Chat { version = 1 }
///
///     channel Talk { delivery = "ordered" }
///     table Rooms { max = 64, max_len = 31 }
///     message Say { from = "both", channel = Talk }
/// }
///
/// #[derive(Wire, Debug, PartialEq)]
/// struct Say {
///     #[sendtable(max = 127)]
///     text: String,
/// }
///
/// # fn main() -> Result<(), Box<dyn std::error::Error>> {
/// let (message, mut bytes) = (FromClient::Say(Say { text: "hello".into() }), Vec::new());
/// message.encode(&mut bytes)?;
/// assert_eq!(FromClient::decode(&bytes)?, message);
/// # Ok(())
/// # }
/// ```
pub use sendtable_derive::protocol;
