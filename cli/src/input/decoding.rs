//! From a file's bytes to its text. The first bytes say what it is, so a pipe needs no name.

use std::io::{self, BufReader, Cursor, Read};

use anyhow::{Result, bail};
use encoding_rs::{Encoding, UTF_8};
use encoding_rs_io::DecodeReaderBytesBuilder;

use super::batch::BATCH_BYTES;
use super::source::Stream;

pub struct Text {
    pub reader: BufReader<Stream>,
    /// Whether it was in another encoding than UTF-8.
    pub is_converted: bool,
}

/// The first bytes, and the whole stream again.
fn peek(mut stream: Stream) -> io::Result<(Vec<u8>, Stream)> {
    let mut start = Vec::new();
    stream.by_ref().take(4).read_to_end(&mut start)?;
    Ok((start.clone(), Box::new(Cursor::new(start).chain(stream))))
}

pub fn decode(stream: Stream, encoding: Option<&'static Encoding>) -> Result<Text> {
    let (start, stream) = peek(stream)?;
    let (start, stream) = match start[..] {
        [0x1f, 0x8b, ..] => peek(Box::new(flate2::read::MultiGzDecoder::new(stream)))?,
        // A frame, or one that is skipped.
        [0x28, 0xb5, 0x2f, 0xfd] | [0x50..=0x5f, 0x2a, 0x4d, 0x18] => {
            peek(Box::new(zstd::Decoder::new(stream)?))?
        }
        _ => (start, stream),
    };
    // These would be refused as bytes that are not text, with a flag that would load them as such.
    match &start[..] {
        b"PK\x03\x04" | b"\xfd7zX" | b"7z\xbc\xaf" | b"BZh9" | [0x1f, 0x8b, ..] => {
            bail!("it is an archive or a workbook; unpack it, or save it as text or CSV")
        }
        b"\x89IRO" => {
            bail!("it is the file of a filter or a sketch; `ironbloom import` takes those")
        }
        b"\xff\xfe\0\0" | b"\0\0\xfe\xff" => bail!("it is UTF-32; convert it to UTF-8 with iconv"),
        _ => {}
    }
    let encoding = Encoding::for_bom(&start).map(|(marked, _)| marked).or(encoding);
    let encoding = encoding.filter(|&encoding| encoding != UTF_8);
    let mut decoder = DecodeReaderBytesBuilder::new();
    decoder.encoding(encoding).utf8_passthru(true).strip_bom(true);
    let text: Stream = Box::new(decoder.build_with_buffer(stream, vec![0; BATCH_BYTES])?);
    Ok(Text {
        reader: BufReader::with_capacity(BATCH_BYTES, text),
        is_converted: encoding.is_some(),
    })
}
