//! Carries events on the same pipe as whatever a backend prints.
//!
//! A worker's standard output and error are one pipe, so a library's last words arrive in order
//! with the events around them. Events are cut into marked lines, each short enough that the
//! system writes it whole, and everything unmarked is the library's.

use std::io::{self, BufRead, Read, Write};

/// Starts a piece of an event. The byte after it is [`MORE`] or [`LAST`].
const MARK: &[u8] = b"\x1eopconform\x1f";
const MORE: u8 = b'+';
const LAST: u8 = b'.';

/// With the mark and the newline, within the 512 bytes that POSIX writes to a pipe atomically.
const PIECE: usize = 496;

/// Unmarked text is cut here, so that a library that never prints a newline costs no memory.
const LONGEST_LINE: u64 = 1 << 20;

/// Writes `event`, which holds no newline.
pub fn write(pipe: &mut impl Write, event: &[u8]) -> io::Result<()> {
    let mut pieces = event.chunks(PIECE).peekable();
    while let Some(piece) = pieces.next() {
        let kind = if pieces.peek().is_some() { MORE } else { LAST };
        pipe.write_all(&[MARK, &[kind], piece, b"\n"].concat())?;
    }
    pipe.flush()
}

/// What came through the pipe.
#[derive(Debug, PartialEq, Eq)]
pub enum Frame<'a> {
    /// One whole event.
    Event(&'a [u8]),
    /// A line that something else printed.
    Text(&'a str),
}

/// Calls `receive` with everything in `pipe`, until it ends.
pub fn read(mut pipe: impl BufRead, mut receive: impl FnMut(Frame<'_>)) {
    let (mut line, mut event) = (Vec::new(), Vec::new());
    while pipe.by_ref().take(LONGEST_LINE).read_until(b'\n', &mut line).is_ok_and(|len| len > 0) {
        let content = line.strip_suffix(b"\n").unwrap_or(&line);
        let mark = content.windows(MARK.len()).position(|window| window == MARK);
        let (text, marked) = content.split_at(mark.unwrap_or(content.len()));
        if !text.trim_ascii().is_empty() {
            receive(Frame::Text(String::from_utf8_lossy(text).trim()));
        }
        if let Some([kind, piece @ ..]) = marked.strip_prefix(MARK) {
            event.extend_from_slice(piece);
            if *kind == LAST {
                receive(Frame::Event(&event));
                event.clear();
            }
        }
        line.clear();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_event_survives_text_between_its_pieces() {
        let event = "x".repeat(3 * PIECE + 1);
        let mut clean = Vec::new();
        write(&mut clean, event.as_bytes()).unwrap();
        let noisy: Vec<u8> = clean
            .split_inclusive(|&byte| byte == b'\n')
            .flat_map(|piece| [b"a line\r\nno newline", piece].concat())
            .collect();

        let (mut events, mut texts) = (Vec::new(), Vec::new());
        read(noisy.as_slice(), |frame| match frame {
            Frame::Event(bytes) => events.push(bytes.to_vec()),
            Frame::Text(text) => texts.push(text.to_owned()),
        });
        assert_eq!(events, [event.into_bytes()]);
        assert_eq!(texts, ["a line", "no newline"].repeat(4));
    }
}
