//! Result codes with their messages, and the catching of panics.

use std::cell::RefCell;
use std::ffi::{CString, c_char};
use std::fmt::Display;
use std::io;
use std::panic::{AssertUnwindSafe, catch_unwind};

use sendtable::{
    AcceptError, ConfigError, DemoError, EntityError, InputError, LevelError, SendError,
    TableError, TransferError,
};
use sendtable_schema::{dynamic, printable};

/// How a call ended. Errors are below zero, and `sendtable_last_error` then says more.
#[repr(i32)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    /// It did its work, and has written its results.
    Ok = 0,
    /// There is no such event, entity, entry or input. This is no error, and nothing was written.
    None = 1,
    /// A pointer or a handle is null.
    NullPointer = -1,
    /// The endpoint or buffer has been freed.
    StaleHandle = -2,
    /// The call is for a server, a client or a demo, and the endpoint is not one.
    WrongEndpoint = -3,
    /// The memory is too small for what it must hold.
    ShortBuffer = -4,
    /// A string is not UTF-8.
    InvalidText = -5,
    /// The generated code or a setting does not fit this library.
    Mismatch = -6,
    /// An argument or a setting cannot work.
    InvalidArgument = -7,
    /// A value is outside what the schema declares.
    InvalidValue = -8,
    /// The peer has left.
    StalePeer = -9,
    /// The entity, entry, group, view, request, seat or transfer no longer exists.
    Gone = -10,
    /// A queue, a table or the server has no room.
    Full = -11,
    /// The client has no session.
    NotConnected = -12,
    /// The peer's version of the protocol cannot hold this.
    OtherVersion = -13,
    /// A socket or a file failed.
    Io = -14,
    /// The demo is damaged, or is of another protocol.
    BadDemo = -15,
    /// A bug in sendtable. The endpoint can only be freed.
    Panic = -16,
}

#[derive(Debug)]
pub(crate) struct Error {
    pub status: Status,
    pub message: String,
}

pub(crate) type Result<T = ()> = std::result::Result<T, Error>;

impl Status {
    #[cold]
    pub(crate) fn because(self, message: impl Display) -> Error {
        Error { status: self, message: message.to_string() }
    }
}

/// Turns a value that is missing into [`Status::None`].
#[inline]
pub(crate) fn present<T>(value: Option<T>) -> Result<T> {
    value.ok_or(Error { status: Status::None, message: String::new() })
}

thread_local!(static LAST_ERROR: RefCell<CString> = RefCell::default());

pub(crate) fn last_error() -> *const c_char {
    LAST_ERROR.try_with(|last| last.borrow().as_ptr()).unwrap_or(c"".as_ptr())
}

/// Runs the body of an export.
#[inline]
pub(crate) fn guard(body: impl FnOnce() -> Result) -> Status {
    match catch_unwind(AssertUnwindSafe(body)) {
        Ok(Ok(())) => Status::Ok,
        Ok(Err(error)) if error.status == Status::None => Status::None,
        Ok(Err(error)) => report(&error),
        Err(panic) => {
            let text = panic.downcast_ref::<String>().map(String::as_str);
            let text = text.or(panic.downcast_ref().copied()).unwrap_or("a panic");
            report(&Status::Panic.because(format_args!("a bug in sendtable: {text}")))
        }
    }
}

#[cold]
fn report(error: &Error) -> Status {
    let message = CString::new(printable(&error.message)).unwrap_or_default();
    // While the thread is ending there is nowhere to keep it.
    _ = LAST_ERROR.try_with(|last| last.replace(message));
    error.status
}

/// Gives each of the runtime's errors its status, and keeps its text.
macro_rules! statuses {
    ($($error:ty { $($pattern:pat => $status:ident,)* })*) => {$(
        impl From<$error> for Error {
            fn from(error: $error) -> Self {
                match &error { $($pattern => Status::$status,)* }.because(error)
            }
        }
    )*};
}

statuses! {
    io::Error { _ => Io, }
    dynamic::Error { _ => InvalidValue, }
    ConfigError { ConfigError::Randomness(_) => Io, _ => InvalidArgument, }
    LevelError { _ => InvalidArgument, }
    AcceptError { AcceptError::Full => Full, _ => Gone, }
    SendError {
        SendError::Full { .. } => Full,
        SendError::StalePeer => StalePeer,
        SendError::NotConnected => NotConnected,
        SendError::UnknownToVersion { .. } | SendError::OutsideVersion { .. } => OtherVersion,
        _ => InvalidValue,
    }
    EntityError {
        EntityError::Gone | EntityError::StaleGroup | EntityError::StaleView => Gone,
        EntityError::StalePeer => StalePeer,
        EntityError::Full { .. } | EntityError::FamilyTooLarge => Full,
        EntityError::Invalid(_) | EntityError::TooLarge | EntityError::Malformed => InvalidValue,
        _ => InvalidArgument,
    }
    TableError { TableError::Full { .. } => Full, TableError::Gone => Gone, _ => InvalidValue, }
    InputError {
        InputError::NotConnected => NotConnected,
        InputError::UnknownToVersion { .. } => OtherVersion,
        _ => InvalidValue,
    }
    TransferError {
        TransferError::StalePeer => StalePeer,
        TransferError::NotConnected => NotConnected,
        TransferError::Ended => Gone,
        TransferError::TooMany { .. } => Full,
        _ => InvalidArgument,
    }
    DemoError { DemoError::Io(_) => Io, DemoError::Config(_) => InvalidArgument, _ => BadDemo, }
}
