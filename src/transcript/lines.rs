//! Tailing: the complete lines that a file has gained since it was last read.

use std::borrow::Cow;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom};
use std::path::Path;

use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};

use super::responses::Responses;

/// Longer lines are skipped and counted. The API itself takes at most 32 MB in a request.
pub const MAX_LINE_BYTES: usize = 128 << 20;
const READ_BYTES: usize = 128 << 10;
const SMALL_FILE_BYTES: usize = 8 << 10;
const FINGERPRINT_BYTES: u64 = 256;

/// How far a file has been read, and what it looked like up to there.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Cursor {
    pub offset: u64,
    fingerprint: u64,
    /// Lines that were no JSON record, or were too long.
    pub bad_lines: u64,
    pub(super) responses: Responses,
}

impl Cursor {
    /// As if the file had been read up to `offset`, which is where a line starts.
    pub fn at(path: &Path, offset: u64) -> io::Result<Self> {
        Ok(Self { offset, fingerprint: fingerprint(&mut File::open(path)?, offset)?, ..Self::default() })
    }
}

pub struct Tail {
    file: File,
    pub cursor: Cursor,
    /// The file shrank or was replaced, so reading starts over.
    pub restarted: bool,
}

impl Tail {
    pub fn open(path: &Path, cursor: Cursor) -> io::Result<Self> {
        let mut file = File::open(path)?;
        let restarted = cursor.offset > 0 && fingerprint(&mut file, cursor.offset)? != cursor.fingerprint;
        let cursor = if restarted { Cursor::default() } else { cursor };
        Ok(Self { file, cursor, restarted })
    }

    /// Gives each new line that starts before `end` to `read`, which says whether it was a record.
    /// A half-written last line stays unread until it is whole.
    pub fn read(mut self, end: u64, read: impl FnMut(u64, &[u8]) -> bool) -> io::Result<Cursor> {
        if self.cursor.offset == 0 && !self.restarted {
            // Most files are small, and are then read with two system calls in place of ten.
            let mut start = Vec::with_capacity(SMALL_FILE_BYTES);
            if self.file.by_ref().take(SMALL_FILE_BYTES as u64).read_to_end(&mut start)? < SMALL_FILE_BYTES {
                let cursor = read_lines(start.as_slice(), self.cursor, end, read)?;
                return Ok(Cursor { fingerprint: fingerprint(&mut io::Cursor::new(start), cursor.offset)?, ..cursor });
            }
        }
        self.file.seek(SeekFrom::Start(self.cursor.offset))?;
        let cursor = read_lines(BufReader::with_capacity(READ_BYTES, &mut self.file), self.cursor, end, read)?;
        Ok(Cursor { fingerprint: fingerprint(&mut self.file, cursor.offset)?, ..cursor })
    }
}

fn read_lines(
    mut reader: impl BufRead,
    mut cursor: Cursor,
    end: u64,
    mut read: impl FnMut(u64, &[u8]) -> bool,
) -> io::Result<Cursor> {
    let mut take = |cursor: &mut Cursor, line: &[u8], length: usize| {
        let line = trim(line);
        let readable = length <= MAX_LINE_BYTES && (line.is_empty() || read(cursor.offset, line));
        cursor.bad_lines += u64::from(!readable);
        cursor.offset += length as u64;
    };
    let mut long_line = Vec::new();
    while cursor.offset < end {
        let buffer = reader.fill_buf()?;
        if let Some(newline) = memchr::memchr(b'\n', buffer) {
            take(&mut cursor, &buffer[..newline], newline + 1);
            reader.consume(newline + 1);
            continue;
        }
        long_line.clear();
        let limit = MAX_LINE_BYTES as u64 + 1;
        let mut length = reader.by_ref().take(limit).read_until(b'\n', &mut long_line)?;
        if long_line.last() != Some(&b'\n') {
            if length > MAX_LINE_BYTES {
                length += reader.skip_until(b'\n')?;
            } else if !is_whole_record(trim(&long_line)) {
                break;
            }
        }
        take(&mut cursor, &long_line, length);
    }
    Ok(cursor)
}

/// Hashes both ends of the part already read, which is enough to notice a replaced file.
fn fingerprint(file: &mut (impl Read + Seek), offset: u64) -> io::Result<u64> {
    let span = offset.min(FINGERPRINT_BYTES);
    let mut ends = Vec::with_capacity(2 * span as usize);
    for start in [0, offset - span] {
        file.seek(SeekFrom::Start(start))?;
        file.by_ref().take(span).read_to_end(&mut ends)?;
    }
    Ok(short_hash(&ends))
}

pub fn short_hash(bytes: &[u8]) -> u64 {
    let mut first = [0; 8];
    first.copy_from_slice(&blake3::hash(bytes).as_bytes()[..8]);
    u64::from_le_bytes(first)
}

/// Drops a byte order mark, white space, and the NUL runs that a crash leaves.
fn trim(line: &[u8]) -> &[u8] {
    let line = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(line);
    let start = line.iter().position(|byte| *byte > b' ').unwrap_or(line.len());
    let end = line.iter().rposition(|byte| *byte > b' ').map_or(start, |last| last + 1);
    &line[start..end]
}

fn is_whole_record(line: &[u8]) -> bool {
    line.ends_with(b"}") && serde_json::from_str::<IgnoredAny>(&to_json_text(line)).is_ok()
}

/// The line as text that serde_json accepts: invalid UTF-8 and lone surrogates become U+FFFD.
pub fn to_json_text(line: &[u8]) -> Cow<'_, str> {
    // The lossy conversion is several times slower than the check on valid input.
    let mut text = str::from_utf8(line).map_or_else(|_| String::from_utf8_lossy(line), Cow::Borrowed);
    for start in lone_surrogates(text.as_bytes()) {
        text.to_mut().replace_range(start..start + 6, "\\ufffd");
    }
    text
}

/// Where `\uD800`..`\uDFFF` escapes stand without their other half. JavaScript writes them when it
/// cuts a string inside an emoji.
fn lone_surrogates(json: &[u8]) -> Vec<usize> {
    static ESCAPE: std::sync::LazyLock<memchr::memmem::Finder> =
        std::sync::LazyLock::new(|| memchr::memmem::Finder::new(b"\\u"));
    let unit_at = |start: usize| {
        let digits = json.get(start..start + 6)?.strip_prefix(b"\\u")?;
        u16::from_str_radix(str::from_utf8(digits).ok()?, 16).ok()
    };
    let mut lone = Vec::new();
    let mut paired_until = 0;
    for start in ESCAPE.find_iter(json) {
        let backslashes_before = json[..start].iter().rev().take_while(|byte| **byte == b'\\').count();
        if start < paired_until || backslashes_before % 2 == 1 {
            continue;
        }
        match (unit_at(start), unit_at(start + 6)) {
            (Some(0xD800..=0xDBFF), Some(0xDC00..=0xDFFF)) => paired_until = start + 12,
            (Some(0xD800..=0xDFFF), _) => lone.push(start),
            _ => {}
        }
    }
    lone
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(path: &Path, cursor: Cursor) -> (Vec<String>, Cursor, bool) {
        let tail = Tail::open(path, cursor).unwrap();
        let restarted = tail.restarted;
        let mut lines = Vec::new();
        let cursor = tail.read(u64::MAX, |_, line| {
            lines.push(String::from_utf8_lossy(line).into_owned());
            true
        });
        (lines, cursor.unwrap(), restarted)
    }

    #[test]
    fn a_half_written_line_waits_and_a_replaced_file_starts_over() {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, "{\"a\":1}\r\n{\"b\":").unwrap();
        let (lines, cursor, _) = read(file.path(), Cursor::default());
        assert_eq!(lines, ["{\"a\":1}"]);

        std::fs::write(&file, "{\"a\":1}\r\n{\"b\":2}").unwrap();
        let (lines, cursor, restarted) = read(file.path(), cursor);
        assert_eq!((lines, restarted), (vec!["{\"b\":2}".to_owned()], false));

        std::fs::write(&file, "{\"c\":1}\r\n{\"d\":2}\n{}\n").unwrap();
        let (lines, _, restarted) = read(file.path(), cursor);
        assert_eq!((lines.len(), restarted), (3, true));
    }

    #[test]
    fn only_lone_surrogates_are_replaced() {
        let line = br#""\ud83d\ude00 \ud83d \\ud83d \ude00""#;
        let text: String = serde_json::from_str(&to_json_text(line)).unwrap();
        assert_eq!(text, "😀 \u{fffd} \\ud83d \u{fffd}");
    }
}
