//! What `train` tells a person.

use super::{Args, Summary};
use crate::Error;
use crate::cli::{data_summary, score_summary, terminal};
use crate::nn::Architecture;
use crate::train::{Data, Epoch, Examples, Scores, Session, Training};

impl Summary<'_> {
    pub(super) fn closing(&self, data: &Data, scores: Option<&Scores>) -> Vec<String> {
        let mut lines =
            scores.map_or(vec![String::new()], |scores| score_summary::class_lines(scores, self.class_names));
        lines.extend(
            self.best_epoch.map(|best| format!("result   the weights of epoch {best}, which validated best")),
        );
        if let Some((scores, test)) = scores.zip(data.test.as_ref()) {
            let place = test.origin().place();
            lines.push(format!(
                "test     {}, on {} samples of {place}",
                score_summary::figures(scores),
                self.test_samples
            ));
        }
        lines.extend(self.samples_per_second.map(|pace| format!("speed    {pace:.0} samples a second")));
        lines.extend(self.run.lines());
        lines.push(format!("wrote    {}", self.out));
        lines
    }
}

pub(super) fn opening(
    session: &Session,
    data: &Data,
    training: &Training,
    validation: Option<&Examples>,
) -> Vec<String> {
    let (model, recipe) = (training.model(), training.recipe());
    let mut lines = data_summary::lines(
        data.training.roster(),
        &format!("{} in {} classes", model.input.shape, model.classes.len()),
    );
    let trained = training.examples().next().map_or(0, |examples| examples.samples().len());
    let subset = if data.subset.is_some() { " of the subset" } else { "" };
    let validated = match (validation.map(|examples| examples.samples().len()), &data.validation) {
        (Some(len), Some(own)) => format!("validating on {len} of {}", own.origin().place()),
        (Some(len), None) => format!("validating on {len} others"),
        (None, _) => "without validation".into(),
    };
    lines.push(format!("training on {trained}{subset}, {validated}"));

    let is_namesake = matches!(
        model.architecture,
        Architecture::Resnet { .. } | Architecture::Densenet { .. } | Architecture::Resnext { .. }
    );
    let family = if is_namesake { " (the family for small images, not torchvision's)" } else { "" };
    lines.push(format!(
        "model    {}, {} parameters{family}",
        model.architecture,
        training.graph().parameter_count()
    ));
    lines.extend(
        session.job().init.iter().map(|init| format!("init     {}, with a new head", init.display())),
    );
    lines.push(format!("recipe   {recipe}"));
    lines.extend(training.image_entropy().map(|bits| format!("images   {bits:.4} bits of local entropy")));
    lines
}

/// With the table's header above the first.
pub(super) fn epoch_lines(epoch: &Epoch) -> Vec<String> {
    let mut header = String::from("epoch      loss  accuracy      rate");
    let Epoch { loss, accuracy, learning_rate, .. } = epoch;
    let shown = |loss: f64| if loss < 1e4 { format!("{loss:.4}") } else { format!("{loss:.2e}") };
    let validation = epoch.validation_loss.zip(epoch.validation_accuracy);
    let mut row =
        format!("{:5} {:>9} {:8.2}% {learning_rate:9.1e}", epoch.epoch, shown(*loss), 100.0 * accuracy);
    if let Some((loss, accuracy)) = validation {
        header += "  validation loss  accuracy";
        row += &format!(" {:>16} {:8.2}%", shown(loss), 100.0 * accuracy);
    }
    if let Some(bits) = epoch.kernel_entropy_bits {
        header += "  kernel bits";
        row += &format!(" {bits:12.4}");
    }
    if epoch.epoch == 1 { vec![String::new(), header, row] } else { vec![row] }
}

pub(super) fn say_what_is_kept(error: &Error, session: &Session) {
    let advice = match error {
        Error::Interrupted => "holds the run so far; --resume goes on from there",
        Error::Diverged { .. } => {
            "keeps the last good checkpoint; --resume from it if its loss had not risen yet, and else give another --out"
        }
        _ => return,
    };
    if session.has_checkpoint() {
        terminal::message(&format!("note: {} {advice}", session.path().display()));
    }
}

pub(super) fn notes(
    args: &Args,
    session: &Session,
    data: &Data,
    training: &Training,
    scores: Option<&Scores>,
) -> Vec<String> {
    let mut notes = data.all_notes();
    notes.extend(scores.and_then(score_summary::unknown_note));
    notes.extend(training.cautions());
    if args.resume && !session.resumes() {
        notes.push("there was no checkpoint to resume from, so this run started from the beginning".into());
    }
    let counts = data.training.labels().counts();
    let by_chance = f64::from(counts.iter().copied().max().unwrap_or(0)) / data.training.len() as f64;
    if training.record().result().is_some_and(|last| last.accuracy < 1.02 * by_chance && last.step >= 100)
        && data.subset.is_none()
    {
        notes.push("the network did no better than naming the largest class; try a lower --lr, more --epochs or another --model".into());
    }
    notes
}
