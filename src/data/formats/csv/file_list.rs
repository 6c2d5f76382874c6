//! A list of file names and their labels.

use std::collections::HashSet;
use std::path::Path;

use super::finder::{Finder, ImageFile};
use super::label_list::{HEAD_ROWS, read_column, whole_text};
use super::text::{Chunk, DELIMITERS, Row};
use crate::data::Labels;
use crate::data::formats::columns::is_label;
use crate::data::formats::images::has_image_name;
use crate::data::formats::input::Input;
use crate::data::formats::options::shorten;
use crate::data::formats::{Column, Reading};
use crate::error::ensure;
use crate::{Error, Result};

const MOST_COLUMNS: usize = 64;

/// The label of each file. With `--skip-unlabelled`, it is empty for those that the list does not name.
pub fn labels_of_files(list: &Input, images: &[ImageFile], reading: &Reading) -> Result<Labels> {
    let (text, finder) = (whole_text(list, reading.monitor)?, Finder::new(images));
    let files = Vec::from_iter(images.iter().map(|image| image.path));
    let (delimiter, likeliest) = likeliest_names(&text, &finder).ok_or_else(|| {
        Error::Invalid(format!(
            "it names none of the images, such as {}; give a file name and a label in each line",
            files[0].display()
        ))
    })?;
    let names_image = |name: String| has_image_name(name.as_ref()) || !finder.find(&name).is_empty();
    let above = Vec::from_iter(text.rows(delimiter).take_while(|row| !names_image(row.text(likeliest))));
    let header = above.last().filter(|row| row.filled() > 1 || row.text(likeliest).is_empty());
    let rows = || text.rows(delimiter).skip(above.len());
    let head = Vec::from_iter(rows().take(HEAD_ROWS));
    let name_column = name_column(header, &head, likeliest, &finder, reading.source.sample_column.as_ref())?;

    let (mut listed, mut absent) = (Vec::new(), 0);
    let visit = |row: &Row, _| {
        let (name, line) = (row.text(name_column), row.line);
        let problem = match finder.find(&name)[..] {
            _ if finder.is_of_another_split(&name) => return Ok(false),
            [file] => {
                listed.push((file, line));
                return Ok(true);
            }
            [] if reading.source.skip_unreadable => {
                absent += 1;
                return Ok(false);
            }
            [] => "is not among the images; remove the line, or give --skip-unreadable".into(),
            [one, other, ..] => format!(
                "could be {} or {}; list more of its path",
                files[one].display(),
                files[other].display()
            ),
        };
        Err(Error::Invalid(format!("line {line} names `{}`, which {problem}", shorten(&name))))
    };
    let labels = read_column(header, rows(), Some(name_column), reading.source.label_column.as_ref(), visit)?;
    if absent > 0 {
        reading.note(format!("{absent} of the files that {} names are not there", list.path().display()));
    }
    if !listed.is_sorted() {
        reading.note(format!(
            "indices follow the order of the file names, not that of {}",
            list.path().display()
        ));
    }
    by_file(&labels, &listed, &files, reading)
}

/// The delimiter and the column that name the most files. A name with its extension counts double.
fn likeliest_names(text: &Chunk, finder: &Finder) -> Option<(u8, usize)> {
    let mut best = (0, None);
    for delimiter in DELIMITERS {
        let rows = Vec::from_iter(text.rows(delimiter).take(HEAD_ROWS).filter(|row| row.cells.len() > 1));
        for column in 0..rows.iter().map(|row| row.cells.len()).max().unwrap_or(0).min(MOST_COLUMNS) {
            let found = |name: String| Some((finder.find(&name).pop()?, has_image_name(name.as_ref())));
            let found = HashSet::<_>::from_iter(rows.iter().filter_map(|row| found(row.text(column))));
            let score: usize = found.iter().map(|&(_, has_extension)| 1 + usize::from(has_extension)).sum();
            if score > best.0 {
                best = (score, Some((delimiter, column)));
            }
        }
    }
    best.1
}

/// Where files are named by numbers, a column of row numbers fits them as well as the right one does.
fn name_column(
    header: Option<&Row>,
    rows: &[Row],
    likeliest: usize,
    finder: &Finder,
    asked: Option<&Column>,
) -> Result<usize> {
    let (names, width) =
        (header.map(Row::texts).unwrap_or_default(), rows.first().map_or(0, |row| row.cells.len()));
    if let Some(asked) = asked {
        return Ok(asked.find(&names, width).map_err(Error::Invalid)?.unwrap_or(likeliest));
    }
    if width < 3 || rows.iter().any(|row| has_image_name(row.text(likeliest).as_ref())) {
        return Ok(likeliest);
    }
    let files = |column| Vec::from_iter(rows.iter().map(|row| finder.find(&row.text(column)).pop()));
    let names_most = |&column: &usize| {
        10 * HashSet::<_>::from_iter(files(column).into_iter().flatten()).len() >= 9 * rows.len()
    };
    let is_named = |&column: &usize| names.get(column).is_none_or(|name| !name.is_empty() && !is_label(name));
    let columns = Vec::from_iter((0..width.min(MOST_COLUMNS)).filter(is_named).filter(names_most));
    ensure!(
        columns.iter().all(|&column| files(column) == files(columns[0])),
        "several of its columns could name the images; give --sample-column a name or a position from 0"
    );
    Ok(columns.first().copied().unwrap_or(likeliest))
}

/// From the order of the list to that of the files.
fn by_file(labels: &Labels, listed: &[(usize, usize)], files: &[&Path], reading: &Reading) -> Result<Labels> {
    let unlabelled = labels.names().len() as u32;
    let mut classes = vec![unlabelled; files.len()];
    for (&(file, line), &class) in listed.iter().zip(labels.classes()) {
        ensure!(
            [unlabelled, class].contains(&classes[file]),
            "line {line} gives {} a second label; keep one for each image, or --label-column none does without labels",
            files[file].display()
        );
        classes[file] = class;
    }
    if let Some(first) = classes.iter().position(|&class| class == unlabelled) {
        let count = classes.iter().filter(|&&class| class == unlabelled).count();
        ensure!(
            reading.source.skip_unlabelled,
            "it has no label for {count} of the images, first for {}; add them, or give --skip-unlabelled",
            files[first].display()
        );
        reading.note(format!("left out {count} of the images, which have no label"));
    }
    Ok(Labels::ordered(labels.names().iter().cloned().chain([String::new()]).collect(), classes))
}
