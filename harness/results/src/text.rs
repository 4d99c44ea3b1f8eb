//! Keeping names and messages plain text on a terminal and in Markdown.

use itertools::Itertools;

/// `text` on one line, with nothing that a terminal would act on.
pub fn line(text: &str) -> String {
    text.replace(char::is_control, " ")
}

/// `text` as Markdown that renders to itself, in a paragraph or a table cell.
pub(crate) fn markdown(text: &str) -> String {
    let padded = format!(" {} ", line(text));
    let mut escaped = String::new();
    for (before, char, after) in padded.chars().tuple_windows() {
        match char {
            '<' => escaped.push_str("&lt;"),
            '>' => escaped.push_str("&gt;"),
            '&' => escaped.push_str("&amp;"),
            '_' if before.is_alphanumeric() && after.is_alphanumeric() => escaped.push('_'),
            '\\' | '`' | '*' | '_' | '[' | ']' | '|' | '~' | '#' | '$' | '@' => {
                escaped.extend(['\\', char]);
            }
            _ => escaped.push(char),
        }
    }
    escaped
}

/// `text` as a Markdown code span, or as escaped text if some renderer could break out of one.
pub(crate) fn code(text: &str) -> String {
    if text.trim().is_empty() || text.contains(['`', '|', '<']) {
        markdown(text)
    } else {
        format!("`{}`", line(text))
    }
}

/// A Markdown table, from cells that are Markdown already.
pub(crate) fn table(
    heads: &[impl AsRef<str>],
    rows: impl IntoIterator<Item = Vec<String>>,
) -> String {
    let heads = heads.iter().map(AsRef::as_ref).collect_vec();
    let rows = rows.into_iter().map(|cells| format!("| {} |\n", cells.join(" | "))).join("");
    format!("| {} |\n|{}\n{rows}", heads.join(" | "), "---|".repeat(heads.len()))
}

/// `count` of a `noun` whose plural ends in s.
pub fn count(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn markup_is_escaped_and_op_names_stay_readable() {
        assert_eq!(markdown("MUL_MAT"), "MUL_MAT");
        assert_eq!(markdown("_a_ <b>|[c](d)\n# e"), r"\_a\_ &lt;b&gt;\|\[c\](d) \# e");
        assert_eq!(code("a=f32[2,3]"), "`a=f32[2,3]`");
        assert_eq!(code("`<i>"), r"\`&lt;i&gt;");
    }
}
