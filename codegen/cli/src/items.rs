//! Converts one item from the command line, or one a line from standard input.

use std::io::{self, BufRead, BufReader, Read, Write};

use crate::failure::{Failure, Result, say};

/// Room for the largest message in hex, twice over.
const MAX_LINE_BYTES: u64 = 64 << 20;

/// What a line without text means.
#[derive(Clone, Copy, PartialEq)]
pub enum Blank {
    Nothing,
    Item,
}

/// Prints each item's conversion. A line that fails is reported, and the rest are still converted.
pub fn convert(
    argument: Option<&str>,
    blank: Blank,
    out: &mut dyn Write,
    convert: impl Fn(&str) -> std::result::Result<String, String>,
) -> Result {
    if let Some(item) = argument {
        return Ok(writeln!(out, "{}", convert(item).map_err(Failure::Finding)?)?);
    }
    let unreadable = |error| Failure::Usage(format!("cannot read standard input: {error}"));
    let mut input = BufReader::new(io::stdin().lock());
    let (mut line, mut result) = (Vec::new(), Ok(()));
    for number in 1_u64.. {
        // Whoever feeds us may be waiting for the answers so far.
        if !input.buffer().contains(&b'\n') {
            out.flush()?;
        }
        line.clear();
        match input
            .by_ref()
            .take(MAX_LINE_BYTES)
            .read_until(b'\n', &mut line)
            .map_err(unreadable)?
        {
            0 => break,
            len if len as u64 == MAX_LINE_BYTES => {
                return Err(Failure::Finding(format!("line {number} is longer than 64 MiB")));
            }
            _ => {}
        }
        let converted =
            match str::from_utf8(&line).map(|text| text.trim_start_matches('\u{feff}').trim()) {
                Ok("") if blank == Blank::Nothing => continue,
                Ok(text) => convert(text),
                Err(_) => Err("it is not UTF-8".into()),
            };
        match converted {
            Ok(text) => writeln!(out, "{text}")?,
            Err(problem) => {
                out.flush()?;
                say("error", &format!("line {number}: {problem}"));
                result = Err(Failure::Reported);
            }
        }
    }
    result
}
