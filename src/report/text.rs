//! Words and figures that pages and the terminal share.

use crate::Shape;
use crate::data::Roster;

/// Spells out control characters, so that a file name cannot break a line or steer the terminal.
pub(crate) fn printable(text: &str) -> String {
    let turns_text = |c| matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    text.chars()
        .map(|c| if c.is_control() || turns_text(c) { c.escape_default().to_string() } else { c.to_string() })
        .collect()
}
/// Its path, or else its index.
pub(crate) fn sample_name(roster: &Roster, index: u32) -> String {
    roster
        .origin()
        .located
        .path_of(index)
        .map_or_else(|| format!("sample {index}"), |path| path.display().to_string())
}

/// As in `300 (30.0%)`.
pub(crate) fn share(kept: usize, samples: usize) -> String {
    let percent = 100.0 * kept as f64 / samples as f64;
    if percent < 0.1 { format!("{kept} (under 0.1%)") } else { format!("{kept} ({percent:.1}%)") }
}

/// Its file's name and the folder that it is in, or else its index.
pub(super) fn brief_name(roster: &Roster, index: u32) -> String {
    let Some(path) = roster.origin().located.path_of(index) else { return sample_name(roster, index) };
    let depth = path.iter().count();
    std::path::PathBuf::from_iter(path.iter().skip(depth.saturating_sub(2))).display().to_string()
}

pub(super) fn percent(share: f64) -> String {
    format!("{:.1}%", 100.0 * share)
}

/// As in `28×28`, or `12 values` for a vector.
pub(super) fn spelled(shape: Shape) -> String {
    if shape == Shape::vector(shape.values()) { format!("{shape} values") } else { shape.to_string() }
}
