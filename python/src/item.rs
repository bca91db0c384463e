//! The bytes that an object stands for. They are redis-py's, so that both can use one filter.

use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyByteArray, PyBytes, PyInt, PyMemoryView, PyString};

/// Lends an item's bytes to `work`. They cannot change, even if it releases the GIL.
#[inline(always)]
pub fn with_bytes<T>(item: &Bound<PyAny>, work: impl FnOnce(&[u8]) -> T) -> PyResult<T> {
    let (mut digits, converted);
    let bytes = if item.is_exact_instance_of::<PyString>() {
        item.cast_exact::<PyString>()?.to_str()?.as_bytes()
    } else if item.is_exact_instance_of::<PyBytes>() {
        item.cast_exact::<PyBytes>()?.as_bytes()
    } else if item.is_exact_instance_of::<PyInt>()
        && let Ok(number) = item.extract::<i64>()
    {
        digits = itoa::Buffer::new();
        digits.format(number).as_bytes()
    } else {
        converted = convert(item)?;
        converted.as_bytes()
    };
    Ok(work(bytes))
}

/// Subclasses, buffers and large numbers, by the calls that redis-py makes.
#[cold]
fn convert<'py>(item: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyBytes>> {
    let bytes = if item.is_instance_of::<PyBytes>() {
        item.clone()
    } else if item.is_instance_of::<PyByteArray>() || item.is_instance_of::<PyMemoryView>() {
        item.py().get_type::<PyBytes>().call1((item,))?
    } else if item.is_instance_of::<PyString>() {
        item.call_method1("encode", ("utf-8", "strict"))?
    } else if item.is_instance_of::<PyInt>() && !item.is_instance_of::<PyBool>() {
        item.repr()?.call_method0("encode")?
    } else {
        let kind = item.get_type().name()?;
        return Err(PyTypeError::new_err(format!("expected str, bytes or int, not {kind}")));
    };
    Ok(bytes.cast_into()?)
}

/// A lone item is iterable too, and would be taken for its characters or its bytes' numbers.
pub fn refuse_lone_item(items: &Bound<PyAny>) -> PyResult<()> {
    if items.is_instance_of::<PyString>()
        || items.is_instance_of::<PyBytes>()
        || items.is_instance_of::<PyByteArray>()
        || items.is_instance_of::<PyMemoryView>()
    {
        let kind = items.get_type().name()?;
        let message = format!("expected an iterable of items, not one {kind}; put it in a list");
        return Err(PyTypeError::new_err(message));
    }
    Ok(())
}

/// A key or a seed, which is given as an item is.
pub fn owned_bytes(item: &Bound<PyAny>) -> PyResult<Vec<u8>> {
    with_bytes(item, <[u8]>::to_vec)
}
