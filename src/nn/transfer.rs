//! The weights of one model as the start of another.

use super::Model;
use super::architecture::HEAD;
use crate::autodiff::Weights;
use crate::error::ensure;
use crate::{Error, Result};

impl Model {
    /// Copies all of its `weights` but those of the head into the `start` of another model.
    pub(crate) fn transfer(&self, weights: &Weights, other: &Self, start: &mut Weights) -> Result<()> {
        ensure!(
            self.architecture == other.architecture,
            "the run of --init has another network or another width; leave out --model and --width"
        );
        let (own_graph, other_graph) = (self.graph()?, other.graph()?);
        let misfit = || {
            let (own, given) = (self.input.shape, other.input.shape);
            let fix = match own {
                _ if self.input.is_vector() || other.input.is_vector() => "give data like its own".into(),
                _ if (own.height, own.width) == (given.height, given.width)
                    || own.channels < given.channels =>
                {
                    "convert these to its channels".into()
                }
                _ => format!("give --size {}x{}", own.height, own.width),
            };
            Error::Invalid(format!(
                "the run of --init takes samples of {own}, and its weights do not fit {given}; {fix}"
            ))
        };
        let is_greyed = self.input.shape.channels == 3 && other.input.shape.channels == 1;
        for ((sources, from), (targets, to)) in
            weights.lists(&own_graph).into_iter().zip(start.lists_mut(&other_graph))
        {
            if sources.len() != targets.len() {
                return Err(misfit());
            }
            for (source, target) in sources.iter().zip(targets) {
                let values = source.read(from);
                match *source.dims() {
                    _ if source.name().split('.').next() == Some(HEAD) => {}
                    _ if source.dims() == target.dims() => target.write(to, values),
                    // A grey image meets the sum of the weights that its copy in colour would.
                    [outputs, 3, side, _] if is_greyed && target.dims() == [outputs, 1, side, side] => {
                        let area = side * side;
                        let sum = |place: usize| {
                            values[place / area * 3 * area + place % area..]
                                .iter()
                                .step_by(area)
                                .take(3)
                                .sum()
                        };
                        target.write(to, (0..outputs * area).map(sum));
                    }
                    _ => return Err(misfit()),
                }
            }
        }
        Ok(())
    }
}
