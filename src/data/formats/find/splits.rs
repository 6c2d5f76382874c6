//! Picks what `--split` names from the sets that a source holds.

use super::Name;
use crate::data::formats::options::some_of;
use crate::data::formats::{Purpose, Source};
use crate::error::ensure;
use crate::{Error, Result};

pub struct Set<T> {
    /// Its name, which is empty if there is nothing to tell it from.
    pub words: Vec<String>,
    pub content: T,
}

/// What was chosen, and what was not.
#[derive(Default)]
pub struct Split {
    /// The chosen sets' names, joined by `+`, if the source names its splits.
    pub name: Option<String>,
    others: Vec<String>,
}

impl Split {
    /// What is to the chosen training sets as `digits-test` is to `digits-train`, if it is there and was not chosen.
    pub fn sibling(&self, split: &str) -> Option<String> {
        let of_set = |set: &str| {
            let words = set.split('-').map(|word| if word == "train" { split } else { word });
            Some(Vec::from_iter(words).join("-")).filter(|name| self.others.contains(name))
        };
        let siblings = Vec::from_iter(self.name.as_ref()?.split('+').filter_map(of_set));
        Some(siblings.join("+")).filter(|name| !name.is_empty())
    }
}

/// The chosen sets in the order in which they were named, and their names.
pub fn choose<T>(sets: Vec<Set<T>>, source: &Source) -> Result<(Vec<T>, Split)> {
    let names = Vec::from_iter(sets.iter().map(|set| set.words.join("-")));
    let find = |wanted| find(&sets, &names, wanted, source.purpose);
    let is_there = |split: &&&str| sets.iter().any(|set| set.words.iter().any(|word| word == *split));
    let usual = source.purpose.splits();
    let places = match source.split.as_deref() {
        None if sets.len() == 1 => vec![0],
        None => vec![find(usual.iter().find(is_there).unwrap_or(&usual[0]))?],
        Some(splits) => splits.split('+').map(find).collect::<Result<_>>()?,
    };
    let name = Vec::from_iter(places.iter().map(|&place| &*names[place])).join("+");
    let mut contents = Vec::from_iter(sets.into_iter().map(|set| Some(set.content)));
    let chosen = places.iter().map(|&place| contents[place].take()).collect::<Option<_>>();
    let chosen =
        chosen.ok_or_else(|| Error::Invalid("--split names a split twice; name each once".into()))?;
    let others = names.into_iter().zip(contents).filter_map(|(name, content)| content.and(Some(name)));
    Ok((chosen, Split { name: Some(name).filter(|name| !name.is_empty()), others: others.collect() }))
}

type Test<'a> = &'a dyn Fn(&[String]) -> bool;

/// The closest kind of match decides.
fn find<T>(sets: &[Set<T>], names: &[String], wanted: &str, purpose: Purpose) -> Result<usize> {
    let name = Name::parse(wanted);
    let words = name.set();
    let holds = |own: &[String]| !words.is_empty() && own.windows(words.len()).any(|part| part == words);
    let is_in = |own: &[String], split: &str| holds(own) && own.iter().any(|word| word == split);
    let usual = purpose.splits().iter().find(|split| sets.iter().any(|set| is_in(&set.words, split)));
    let tests: [Test; 5] = [
        &|own| !own.is_empty() && own == name.words,
        &|own| holds(own) && own.len() == words.len(),
        &|own| holds(own) && own.ends_with(&words),
        // `digits` alone is the usual split of the digits.
        &|own| usual.is_some_and(|split| is_in(own, split)),
        &holds,
    ];
    let matches = |test: Test| Vec::from_iter((0..sets.len()).filter(|&set| test(&sets[set].words)));
    let found = tests.into_iter().map(matches).find(|found| !found.is_empty()).unwrap_or_default();
    ensure!(names != [""], "it has no splits; leave out --split, or name its folder");
    match found[..] {
        [only] => Ok(only),
        [] => {
            Err(Error::Invalid(format!("it has no split `{wanted}`; give --split one of {}", some_of(names))))
        }
        _ => {
            let found = Vec::from_iter(found.iter().map(|&set| &names[set]));
            Err(Error::Invalid(format!(
                "it has several `{wanted}` splits; give --split one of {}",
                some_of(&found)
            )))
        }
    }
}
