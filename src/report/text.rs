//! Users' text, made safe to show.

/// Spells out control characters, so that a file name cannot break a line or steer the terminal.
pub(crate) fn printable(text: &str) -> String {
    let turns_text = |c| matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    text.chars()
        .map(|c| if c.is_control() || turns_text(c) { c.escape_default().to_string() } else { c.to_string() })
        .collect()
}
