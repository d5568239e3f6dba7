//! Rows of text in aligned columns.

use std::io::Write;

use crate::failure::Result;

/// Writes an empty line and the table, unless that has no rows.
pub fn write<const N: usize>(
    out: &mut dyn Write,
    header: [&str; N],
    mut rows: Vec<[String; N]>,
) -> Result {
    if rows.is_empty() {
        return Ok(());
    }
    rows.insert(0, header.map(String::from));
    let widths: [usize; N] =
        std::array::from_fn(|i| rows.iter().map(|row| row[i].len()).max().unwrap_or(0));
    writeln!(out)?;
    for row in rows {
        let line: String =
            row.iter().zip(widths).map(|(cell, width)| format!("{cell:width$}  ")).collect();
        writeln!(out, "{}", line.trim_end())?;
    }
    Ok(())
}
