//! Cuts terminal output at whole characters and sequences, and takes out the queries.
//!
//! Elwood is the agent's terminal. A query that reached viewers would be answered by each of them as well, and the
//! spare answers would land in the composer.

const ESC: u8 = 0x1b;
/// No query is this long, so a longer unfinished sequence is passed on as it is.
const LONGEST_HELD: usize = 4096;

pub enum Piece<'a> {
    Output(&'a str),
    Query(Query),
    /// A scroll region, which vt100 obeys but cannot report. It is also part of the output.
    Margins(&'a str),
}

pub enum Query {
    /// An empty answer says that the feature is missing.
    Fixed(&'static str),
    StatusReports,
    Cursor(&'static str),
    Mode(&'static str, u16),
    Size,
}

#[derive(Default)]
pub struct Scanner {
    held: Vec<u8>,
}

impl Scanner {
    pub fn scan(&mut self, bytes: &[u8], mut take: impl FnMut(Piece<'_>)) {
        let joined;
        let bytes = if self.held.is_empty() {
            bytes
        } else {
            joined = [&self.held, bytes].concat();
            &joined
        };
        let (mut start, mut at) = (0, first_of_interest(bytes));
        let mut end = bytes.len() - unfinished_character(bytes);
        while let Some(found) = memchr::memchr(ESC, &bytes[at..]) {
            at += found;
            let Some(length) = sequence_length(&bytes[at..]) else {
                if bytes.len() - at <= LONGEST_HELD {
                    end = at;
                }
                break;
            };
            let sequence = &bytes[at..at + length];
            if let Some(query) = query(sequence) {
                output(&bytes[start..at], &mut take);
                take(Piece::Query(query));
                start = at + length;
            } else if let [ESC, b'[', numbers @ .., b'r'] = sequence
                && numbers.iter().all(|byte| b"0123456789;".contains(byte))
            {
                take(Piece::Margins(&String::from_utf8_lossy(sequence)));
            }
            at += length;
        }
        output(&bytes[start..end], &mut take);
        self.held = bytes[end..].to_vec();
    }

    pub fn finish(self, mut take: impl FnMut(Piece<'_>)) {
        output(&self.held, &mut take);
    }
}

/// Skips to the last sequence, which may be unfinished, if none before it can be a query or set margins. A redraw is
/// thousands of sequences, and this looks at them all at once.
fn first_of_interest(bytes: &[u8]) -> usize {
    let Some((first, last)) = memchr::memchr(ESC, bytes).zip(memchr::memrchr(ESC, bytes)) else { return bytes.len() };
    // With no branch, so that it is done many bytes at a time.
    let is_suspect = |(&before, &byte): (&u8, &u8)| {
        let in_sequence = (before == b'[') | (before == b'$') | (b'0'..=b'?').contains(&before);
        let ends_query = (byte == b'c') | (b'n'..=b'u').contains(&byte);
        (in_sequence & ends_query) | ((before == ESC) & (byte != b'['))
    };
    let pairs = bytes[first..last].iter().zip(&bytes[first + 1..=last]);
    if pairs.fold(0, |found, pair| found | u8::from(is_suspect(pair))) == 0 { last } else { first }
}

fn output(bytes: &[u8], take: &mut impl FnMut(Piece<'_>)) {
    match str::from_utf8(bytes) {
        Ok("") => {}
        Ok(text) => take(Piece::Output(text)),
        Err(_) => take(Piece::Output(&String::from_utf8_lossy(bytes))),
    }
}

/// How many bytes at the end begin a character that is not complete yet. vte drops the next one if it gets them.
fn unfinished_character(bytes: &[u8]) -> usize {
    let tail = &bytes[bytes.len().saturating_sub(3)..];
    let Some(lead) = tail.iter().rposition(|byte| byte & 0xC0 != 0x80) else { return 0 };
    let unfinished = str::from_utf8(&tail[lead..]).is_err_and(|error| error.error_len().is_none());
    if unfinished { tail.len() - lead } else { 0 }
}

/// The length of the sequence that `bytes` starts with, or `None` if it is unfinished.
fn sequence_length(bytes: &[u8]) -> Option<usize> {
    let body = bytes.get(2..)?;
    match bytes[1] {
        b'[' => {
            let last = body.iter().position(|byte| !(0x20..0x40).contains(byte))?;
            Some(2 + last + usize::from((0x40..0x7f).contains(&body[last])))
        }
        b']' | b'P' | b'_' => {
            let last = memchr::memchr2(0x07, ESC, body)?;
            Some(2 + last + if body[last] == ESC { 2 * usize::from(*body.get(last + 1)? == b'\\') } else { 1 })
        }
        _ => Some(1),
    }
}

fn query(sequence: &[u8]) -> Option<Query> {
    let fixed = |answer| Some(Query::Fixed(answer));
    match sequence {
        [ESC, b'[', .., b'm' | b'H' | b'G' | b'K'] => None,
        [ESC, b'[', body @ ..] => match body {
            b"c" | b"0c" => fixed("\x1b[?62;22c"),
            b">c" | b">0c" => fixed("\x1b[>0;276;0c"),
            b">q" | b">0q" => fixed("\x1bP>|elwood\x1b\\"),
            b"5n" => fixed("\x1b[0n"),
            b"6n" => Some(Query::Cursor("")),
            b"?6n" => Some(Query::Cursor("?")),
            b"18t" => Some(Query::Size),
            b"?u" | b"=c" | b"14t" | b"16t" | b"?996n" => fixed(""),
            [mode @ .., b'$', b'p'] => {
                let (mark, number) = mode.strip_prefix(b"?").map_or(("", mode), |number| ("?", number));
                Some(Query::Mode(mark, str::from_utf8(number).ok()?.parse().ok()?))
            }
            _ => None,
        },
        [ESC, kind, body @ .., 0x07] | [ESC, kind, body @ .., ESC, b'\\'] => match (kind, body) {
            (b']', b"7501;?") => Some(Query::StatusReports),
            (b']', b"10;?") => fixed("\x1b]10;rgb:ffff/ffff/ffff\x1b\\"),
            (b']', b"11;?") => fixed("\x1b]11;rgb:0000/0000/0000\x1b\\"),
            (b']', b"12;?" | [b'4', b';', .., b';', b'?']) | (b'P', [b'$' | b'+', b'q', ..]) => fixed(""),
            (b'_', [b'G', ..]) if memchr::memmem::find(body, b"a=q").is_some() => fixed(""),
            _ => None,
        },
        _ => None,
    }
}
