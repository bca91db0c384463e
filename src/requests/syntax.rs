//! The parameters of a command, as `COMMAND DOCS` shows them.

#[derive(Clone, Copy)]
pub enum Kind {
    Key,
    String,
    Integer,
    Double,
    /// A keyword without a value.
    Flag,
    OneOf(&'static [Param]),
    Group(&'static [Param]),
    /// Stands for parameters that a table elsewhere lists.
    Listed(fn() -> Vec<Param>),
}

#[derive(Clone, Copy)]
pub struct Param {
    pub name: &'static str,
    pub kind: Kind,
    /// Empty for a parameter that is known by its position.
    pub keyword: &'static str,
    pub is_optional: bool,
    pub is_repeated: bool,
}

pub const ITEM: Param = Param::string("item");
pub const INCREMENTS: Param = Param::group("pairs", &[ITEM, Param::integer("increment")]).many();

impl Param {
    const fn new(name: &'static str, kind: Kind) -> Self {
        Self { name, kind, keyword: "", is_optional: false, is_repeated: false }
    }

    pub const fn key(name: &'static str) -> Self {
        Self::new(name, Kind::Key)
    }

    pub const fn string(name: &'static str) -> Self {
        Self::new(name, Kind::String)
    }

    pub const fn integer(name: &'static str) -> Self {
        Self::new(name, Kind::Integer)
    }

    pub const fn double(name: &'static str) -> Self {
        Self::new(name, Kind::Double)
    }

    pub const fn flag(keyword: &'static str) -> Self {
        Self::new(keyword, Kind::Flag).after(keyword)
    }

    pub const fn one_of(name: &'static str, choices: &'static [Self]) -> Self {
        Self::new(name, Kind::OneOf(choices))
    }

    pub const fn group(name: &'static str, parts: &'static [Self]) -> Self {
        Self::new(name, Kind::Group(parts))
    }

    pub const fn listed(list: fn() -> Vec<Self>) -> Self {
        Self::new("", Kind::Listed(list))
    }

    pub const fn after(self, keyword: &'static str) -> Self {
        Self { keyword, ..self }
    }

    pub const fn optional(self) -> Self {
        Self { is_optional: true, ..self }
    }

    /// `[KEYWORD value]`
    pub const fn option(self, keyword: &'static str) -> Self {
        self.after(keyword).optional()
    }

    pub const fn many(self) -> Self {
        Self { is_repeated: true, ..self }
    }
}
