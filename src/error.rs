//! Why an analysis could not be done. How a solve ended is data (`spec::Status`), not an error.

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, Clone, PartialEq, thiserror::Error)]
pub enum Error {
    /// A field of the request is wrong, or does not suit the data.
    #[error("{field}: {message}")]
    Field { field: String, message: String },
    /// The file cannot be read. The message names the line or column.
    #[error("{0}")]
    File(String),
    /// The file is past a stated limit.
    #[error("{0}")]
    TooLarge(String),
    #[error("the work was stopped")]
    Stopped,
    /// Our fault. The text is for the log, not for clients.
    #[error("{0}")]
    Internal(String),
}

impl Error {
    pub fn field(field: impl Into<String>, message: impl Into<String>) -> Self {
        Self::Field {
            field: field.into(),
            message: message.into(),
        }
    }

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
