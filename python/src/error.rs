//! Errors as exceptions. The classes are in `errors.py`, where they can have two bases.

use ironbloom_client::Error as ClientError;
use ironbloom_core::Error as CoreError;
use pyo3::exceptions::{PyKeyboardInterrupt, PyMemoryError, PyValueError};
use pyo3::{PyErr, import_exception};

import_exception!(ironbloom.errors, BadDataError);
import_exception!(ironbloom.errors, ChangedError);
import_exception!(ironbloom.errors, Error);
import_exception!(ironbloom.errors, ExistsError);
import_exception!(ironbloom.errors, FullError);
import_exception!(ironbloom.errors, LoginError);
import_exception!(ironbloom.errors, MissingError);
import_exception!(ironbloom.errors, NotAFilterError);
import_exception!(ironbloom.errors, ServerError);
import_exception!(ironbloom.errors, TimedOutError);
import_exception!(ironbloom.errors, UnconfirmedError);
import_exception!(ironbloom.errors, UnreachableError);

pub fn exception(error: impl Into<ClientError>) -> PyErr {
    let error = error.into();
    let message = error.to_string();
    match error {
        ClientError::Invalid(_) => PyValueError::new_err(message),
        ClientError::Connection { .. } => UnreachableError::new_err(message),
        ClientError::Timeout(_) => TimedOutError::new_err(message),
        ClientError::Login(_) => LoginError::new_err(message),
        ClientError::Server(_) | ClientError::Protocol(_) => ServerError::new_err(message),
        ClientError::Missing(_) | ClientError::LostShard(_) => MissingError::new_err(message),
        ClientError::NotAFilter(_) => NotAFilterError::new_err(message),
        ClientError::Exists(_) => ExistsError::new_err(message),
        ClientError::Unconfirmed(_) => UnconfirmedError::new_err(message),
        ClientError::Changed(_) => ChangedError::new_err(message),
        ClientError::Interrupted => PyKeyboardInterrupt::new_err(message),
        ClientError::Local(error) => local_exception(error, message),
        _ => Error::new_err(message),
    }
}

fn local_exception(error: CoreError, message: String) -> PyErr {
    match error {
        CoreError::Invalid(_) => PyValueError::new_err(message),
        CoreError::Full | CoreError::CannotGrow(_) => FullError::new_err(message),
        CoreError::OutOfMemory | CoreError::OverLimit { .. } => PyMemoryError::new_err(message),
        CoreError::Corrupt(_) | CoreError::Unsupported(_) => BadDataError::new_err(message),
        CoreError::Io(kind, _) => std::io::Error::new(kind, message).into(),
        _ => Error::new_err(message),
    }
}
