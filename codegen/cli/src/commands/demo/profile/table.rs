//! A profile for the terminal.

use std::io::{self, Write};

use super::Report;
use super::tree::Part;

type Row = [String; 6];

pub fn write(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    let Report { protocol, version, origin, payload, .. } = report;
    let (first, last) = (report.timeline.first_tick, report.timeline.last_tick);
    let seconds = (last - first + 1) as f64 / f64::from(report.tick_rate);
    writeln!(
        out,
        "{protocol} version {version} on the {origin}, ticks {first} to {last} ({seconds:.1} s)\n"
    )?;

    let row = |part: &Part, depth: usize| -> Row {
        let bits = part.bits as f64;
        [
            format!("{}{}", "  ".repeat(depth), part.name),
            part.bits.to_string(),
            format!("{:.1}%", 100.0 * bits / payload.bits.max(1) as f64),
            format!("{:.1}", bits / 8.0 / seconds),
            part.count.to_string(),
            format!("{:.1}", bits / part.count.max(1) as f64),
        ]
    };
    let mut rows = vec![["", "bits", "share", "bytes/s", "count", "bits each"].map(String::from)];
    add_rows(payload, 0, &row, &mut rows);
    rows.push(row(payload, 0));

    let width = |column: usize| rows.iter().map(|row| row[column].len()).max().unwrap_or(0);
    let widths: [usize; 6] = std::array::from_fn(width);
    for row in &rows {
        write!(out, "{:1$}", row[0], widths[0])?;
        row.iter()
            .zip(widths)
            .skip(1)
            .try_for_each(|(cell, width)| write!(out, "  {cell:>width$}"))?;
        writeln!(out)?;
    }
    Ok(())
}

fn add_rows(owner: &Part, depth: usize, row: &impl Fn(&Part, usize) -> Row, rows: &mut Vec<Row>) {
    for part in &owner.parts {
        rows.push(row(part, depth));
        add_rows(part, depth + 1, row, rows);
    }
}
