use std::fmt;
use std::io::{self, BufRead};

/// A RESP2 or RESP3 reply. Maps are flattened.
#[derive(Clone, PartialEq)]
pub enum Reply {
    Status(String),
    Error(String),
    Integer(i64),
    Boolean(bool),
    Double(String),
    Bytes(Vec<u8>),
    Null,
    Array(Vec<Reply>),
    Map(Vec<Reply>),
    Push(Vec<Reply>),
}

impl Reply {
    pub fn read(input: &mut impl BufRead) -> io::Result<Self> {
        let mut line = String::new();
        input.read_line(&mut line)?;
        let Some((kind, text)) =
            line.strip_suffix("\r\n").and_then(|line| line.split_at_checked(1))
        else {
            return Err(io::ErrorKind::UnexpectedEof.into());
        };
        let number = || text.parse::<i64>().map_err(io::Error::other);
        let mut many = |count| (0..count).map(|_| Self::read(input)).collect::<io::Result<_>>();
        Ok(match kind {
            "+" => Self::Status(text.into()),
            "-" => Self::Error(text.into()),
            ":" => Self::Integer(number()?),
            "#" => Self::Boolean(text == "t"),
            "," => Self::Double(text.into()),
            "_" => Self::Null,
            _ if text == "-1" => Self::Null,
            "*" | "~" => Self::Array(many(number()?)?),
            "%" => Self::Map(many(2 * number()?)?),
            ">" => Self::Push(many(number()?)?),
            "$" | "=" => {
                let mut bytes = vec![0; number()? as usize + 2];
                input.read_exact(&mut bytes)?;
                bytes.truncate(bytes.len() - 2);
                Self::Bytes(bytes)
            }
            _ => return Err(io::Error::other(format!("not a reply: {line:?}"))),
        })
    }

    #[track_caller]
    pub fn int(&self) -> i64 {
        match self {
            Self::Integer(value) => *value,
            Self::Boolean(value) => (*value).into(),
            _ => panic!("not an integer: {self}"),
        }
    }

    #[track_caller]
    pub fn float(&self) -> f64 {
        self.to_string().parse().unwrap_or_else(|_| panic!("not a number: {self}"))
    }

    #[track_caller]
    pub fn bytes(&self) -> &[u8] {
        let Self::Bytes(bytes) = self else { panic!("not a string: {self}") };
        bytes
    }

    #[track_caller]
    pub fn list(&self) -> &[Self] {
        let (Self::Array(list) | Self::Map(list) | Self::Push(list)) = self else {
            panic!("not a list: {self}")
        };
        list
    }

    /// The ones in a list of zeros and ones.
    #[track_caller]
    pub fn ones(&self) -> usize {
        self.list().iter().filter(|reply| reply.int() == 1).count()
    }

    #[track_caller]
    pub fn field(&self, name: &str) -> &Self {
        let pair = self.list().chunks(2).find(|pair| pair[0] == name);
        &pair.unwrap_or_else(|| panic!("no {name} in {self}"))[1]
    }

    pub fn is_error(&self) -> bool {
        matches!(self, Self::Error(_))
    }

    #[track_caller]
    pub fn ok(self) -> Self {
        assert!(!self.is_error(), "{self}");
        self
    }

    #[track_caller]
    pub fn fails_with(&self, part: &str) {
        assert!(
            self.is_error() && self.to_string().contains(part),
            "expected {part:?}, got {self}"
        );
    }
}

/// As tests spell replies: `[1 0 nil]`, `OK`, `-ERR not found`.
impl fmt::Display for Reply {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Status(text) | Self::Double(text) => write!(out, "{text}"),
            Self::Error(text) => write!(out, "-{text}"),
            Self::Integer(value) => write!(out, "{value}"),
            Self::Boolean(value) => write!(out, "{value}"),
            Self::Bytes(bytes) => match str::from_utf8(bytes) {
                Ok(text) => write!(out, "{text}"),
                Err(_) => write!(out, "{}", bytes.escape_ascii()),
            },
            Self::Null => write!(out, "nil"),
            Self::Array(list) | Self::Map(list) | Self::Push(list) => {
                write!(out, "[{}]", list.iter().map(Self::to_string).collect::<Vec<_>>().join(" "))
            }
        }
    }
}

impl fmt::Debug for Reply {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{:.2000}", self.to_string().escape_debug().to_string())
    }
}

impl PartialEq<&str> for Reply {
    fn eq(&self, spelled: &&str) -> bool {
        let text = self.to_string();
        text == *spelled
    }
}
