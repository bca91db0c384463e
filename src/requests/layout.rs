//! `LAYOUT`, for both kinds of filter.

use ironbloom_core::Layout;

use super::options::Value;
use super::syntax::Param;
use crate::error::Result;

pub const LAYOUT: Param =
    Param::one_of("layout", &[Param::flag("NATIVE"), Param::flag("REDISBLOOM")]).option("LAYOUT");

pub fn named(name: &[u8]) -> Option<Layout> {
    Layout::ALL.into_iter().find(|layout| layout.name().as_bytes().eq_ignore_ascii_case(name))
}

pub fn parse(value: Value) -> Result<Layout> {
    Ok(named(value.required()?.bytes()).ok_or("ERR LAYOUT must be native or redisbloom")?)
}
