//! A table of text, for a page or a terminal.

/// A table whose cells are already formatted.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Table {
    pub header: Vec<String>,
    pub rows: Vec<Vec<String>>,
    /// The columns from this one on hold numbers.
    pub first_number: usize,
    pub caption: String,
}

impl Table {
    /// From rows of named cells. A column without any text is left out.
    pub fn new(rows: Vec<Vec<(String, String)>>, text_columns: usize, caption: impl Into<String>) -> Self {
        let width = rows.first().map_or(0, Vec::len);
        let used =
            Vec::from_iter((0..width).filter(|&column| rows.iter().any(|row| !row[column].1.is_empty())));
        Self {
            header: used.iter().map(|&column| rows[0][column].0.clone()).collect(),
            rows: rows.iter().map(|row| used.iter().map(|&column| row[column].1.clone()).collect()).collect(),
            first_number: used.partition_point(|&column| column < text_columns),
            caption: caption.into(),
        }
    }
}
