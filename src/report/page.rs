//! What a page is made of. `templates/report.html` lays it out, and escapes all its text.

use std::io::{self, Write};

use askama::Template;

use super::Table;
use super::chart::Chart;
use super::histogram::Histogram;

/// The most classes that a page shows one by one.
pub(super) const MOST_CLASSES: usize = 1000;
const MOST_NOTES: usize = 20;

/// An HTML page of results. It has no scripts, and loads nothing.
#[derive(Template)]
#[template(path = "report.html")]
pub struct Report {
    pub(super) command: &'static str,
    pub(super) title: String,
    pub(super) about: Vec<(&'static str, String)>,
    /// Each figure with what it means.
    pub(super) facts: Vec<(String, String)>,
    pub(super) notes: Vec<String>,
    pub(super) sections: Vec<Section>,
}

pub(super) struct Section {
    pub title: &'static str,
    pub text: String,
    pub blocks: Vec<Block>,
}

pub(super) enum Block {
    Table(Table),
    Charts(Vec<Chart>),
    Histograms(Vec<Histogram>),
    /// It is never empty.
    Gallery(Vec<Exhibit>),
    /// The colours of a map, from 0 to the `end`.
    Scale {
        picture: String,
        end: String,
    },
    Classes(Vec<ClassCard>),
}

/// Pictures side by side, each a data URL, above some lines of text.
pub(super) struct Exhibit {
    pub pictures: Vec<String>,
    pub lines: Vec<String>,
}

pub(super) struct ClassCard {
    pub label: String,
    pub summary: String,
    pub pivot: String,
    pub strips: Vec<Strip>,
    pub scores: Histogram,
}

/// Samples in one picture, each with a tip.
pub(super) struct Strip {
    pub name: &'static str,
    pub picture: String,
    pub tips: Vec<String>,
    /// Of the card's width.
    pub percent: f32,
}

impl Report {
    pub(super) fn new(command: &'static str, title: String, about: Vec<(&'static str, String)>) -> Self {
        Self { command, title, about, facts: Vec::new(), notes: Vec::new(), sections: Vec::new() }
    }

    pub(super) fn fact(&mut self, figure: impl ToString, meaning: impl ToString) {
        self.facts.push((figure.to_string(), meaning.to_string()));
    }

    pub(super) fn section(
        &mut self,
        title: &'static str,
        text: impl ToString,
        blocks: impl IntoIterator<Item = Block>,
    ) {
        self.sections.push(Section { title, text: text.to_string(), blocks: blocks.into_iter().collect() });
    }

    /// Shows these notes near the top, or the first of very many.
    pub fn with_notes(mut self, notes: &[String]) -> Self {
        self.notes.extend(notes.iter().take(MOST_NOTES).cloned());
        self.notes
            .extend((notes.len() > MOST_NOTES).then(|| format!("and {} more", notes.len() - MOST_NOTES)));
        self
    }

    /// Writes the page.
    pub fn write(&self, mut out: impl Write) -> io::Result<()> {
        out.write_all(self.render().map_err(io::Error::other)?.as_bytes())
    }
}

/// What to add to a section's text if there are more classes than it shows.
pub(super) fn only_the_first(classes: usize) -> String {
    if classes > MOST_CLASSES {
        format!(" These are the first {MOST_CLASSES} of {classes} classes.")
    } else {
        String::new()
    }
}

mod filters {
    use crate::report::printable;

    #[askama::filter_fn]
    pub fn plain(text: &str, _: &dyn askama::Values) -> askama::Result<String> {
        Ok(printable(text))
    }

    /// Without its middle if it is long, since names tend to differ at their ends.
    #[askama::filter_fn]
    pub fn short(text: &str, _: &dyn askama::Values) -> askama::Result<String> {
        const END_CHARS: usize = 50;
        let mut text = printable(text);
        let places = || text.char_indices().map(|(place, _)| place);
        if let Some(middle) =
            places().nth(END_CHARS).zip(places().nth_back(END_CHARS)).filter(|(start, end)| start < end)
        {
            text.replace_range(middle.0..middle.1, "…");
        }
        Ok(text)
    }
}
