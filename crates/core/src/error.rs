//! Why an analysis could not be done. How a solve ended is data (`spec::Status`), not an error.

/// With this crate's error by default.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Whose fault it is decides the variant.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
pub enum Error {
    /// A field of the request is wrong, or does not suit the data.
    #[error("{field}: {message}")]
    Field {
        /// Its path, such as `assume.monotone.x`.
        field: String,
        /// What is wrong, and the remedy.
        message: String,
    },
    /// The file cannot be read. The message names the line or column.
    #[error("{0}")]
    File(String),
    /// The file is past a stated limit.
    #[error("{0}")]
    TooLarge(String),
    /// [`Control::stop`](crate::control::Control::stop) was called.
    #[error("the work was stopped")]
    Stopped,
    /// Our fault. The text is for the log, not for clients.
    #[error("{0}")]
    Internal(String),
}

impl Error {
    /// An [`Error::Field`].
    pub fn field(field: impl Into<String>, message: impl Into<String>) -> Self {
        Self::Field {
            field: field.into(),
            message: message.into(),
        }
    }

    /// An [`Error::Internal`].
    pub fn internal(cause: impl std::fmt::Display) -> Self {
        Self::Internal(cause.to_string())
    }
}

/// Returns an [`Error::Field`] with a formatted message.
#[macro_export]
macro_rules! refuse {
    ($field:expr, $($message:tt)+) => {
        return Err($crate::Error::field($field, format!($($message)+)))
    };
}
