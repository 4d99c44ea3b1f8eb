//! Columns of text.

use std::io::{self, Write};

use anstyle::Style;

use super::HEADING;

/// Rows under a heading. The first `left` columns are aligned left, and the others right.
pub struct Table {
    left: usize,
    rows: Vec<Vec<(Style, String)>>,
}

impl Table {
    /// A table with these column names.
    pub fn new(left: usize, names: impl IntoIterator<Item = impl ToString>) -> Self {
        Self {
            left,
            rows: vec![names.into_iter().map(|name| (HEADING, name.to_string())).collect()],
        }
    }

    /// Adds a row of plain cells.
    pub fn row(&mut self, cells: impl IntoIterator<Item = impl ToString>) {
        self.styled_row(cells.into_iter().map(|cell| (Style::new(), cell.to_string())));
    }

    /// Adds a row.
    pub fn styled_row(&mut self, cells: impl IntoIterator<Item = (Style, String)>) {
        self.rows.push(cells.into_iter().collect());
    }

    /// Writes the table, each line after `indent`.
    pub fn write(&self, out: &mut impl Write, indent: &str) -> io::Result<()> {
        let width = |column: usize| {
            let cells = self.rows.iter().filter_map(|row| row.get(column));
            cells.map(|(_, text)| text.chars().count()).max().unwrap_or(0)
        };
        let widths: Vec<_> = (0..self.rows[0].len()).map(width).collect();
        for row in &self.rows {
            for (column, ((style, text), &width)) in row.iter().zip(&widths).enumerate() {
                write!(out, "{}{style}", if column == 0 { indent } else { "  " })?;
                match column < self.left {
                    true if column + 1 == row.len() => write!(out, "{text}{style:#}")?,
                    true => write!(out, "{text:<width$}{style:#}")?,
                    false => write!(out, "{text:>width$}{style:#}")?,
                }
            }
            writeln!(out)?;
        }
        Ok(())
    }
}
