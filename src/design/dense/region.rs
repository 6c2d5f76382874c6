//! A set of designs: for each stage some forms, each with a run of widths.

use std::array::from_fn;

use super::STAGES;
use super::entropy::{Curve, running_sums};
use super::problem::{Problem, WIDTH_STEP};
use crate::autodiff::ops::conv::MOST_CHANNELS;
use crate::nn::Stage;

/// While a stage's widths span more than this factor, the bound hardly knows what its transitions cost.
const LOOSE_WIDTHS: usize = 8;

/// A stage without its width.
#[derive(Debug)]
pub(super) struct Form {
    stage: Stage,
    curve: Curve,
    /// Its parameters and its operations without the transition's convolution: at a width of 0, and for each channel.
    pub fixed_cost: [f64; 2],
    pub width_cost: [f64; 2],
}

/// Those of each stage, by their layers. They do not depend on the budget.
pub(super) type Forms = [Vec<Form>; STAGES];

impl Form {
    pub fn all(problem: &Problem) -> Forms {
        let form = |place: usize, stage: Stage| {
            let [fixed_cost, wider] = [0, 1].map(|width| {
                let cost = problem.task.stage_cost(place, Stage { width, ..stage }, 0);
                [cost.parameters as f64, cost.macs as f64]
            });
            let curve = Curve::new(stage, problem.task.pixels(place));
            Self { stage, curve, fixed_cost, width_cost: from_fn(|kind| wider[kind] - fixed_cost[kind]) }
        };
        let mut stages = Vec::new();
        for layers in 1..=problem.most_layers + 1 - STAGES {
            for &kernel in &problem.kernels {
                stages.extend(problem.growths.iter().map(|&growth| Stage {
                    width: 0,
                    layers,
                    growth,
                    kernel,
                }));
            }
        }
        from_fn(|place| stages.iter().map(|&stage| form(place, stage)).collect())
    }

    pub fn layers(&self) -> usize {
        self.stage.layers
    }

    pub fn with_width(&self, width: usize) -> Stage {
        Stage { width, ..self.stage }
    }

    pub fn entropy(&self, width: usize) -> f64 {
        self.curve.at(width as f64)
    }

    /// The channels that its layers add.
    pub fn grown(&self) -> usize {
        self.stage.layers * self.stage.growth
    }
}

/// A form with every width from the first to the last.
#[derive(Clone, Copy, Debug)]
pub(super) struct Choice<'a> {
    pub form: &'a Form,
    pub widths: [usize; 2],
    /// At those two.
    pub entropies: [f64; 2],
}

impl<'a> Choice<'a> {
    pub fn new(form: &'a Form, [first, last]: [usize; 2]) -> Option<Self> {
        let widths = [first.next_multiple_of(WIDTH_STEP), last / WIDTH_STEP * WIDTH_STEP];
        (widths[0] <= widths[1]).then(|| Self {
            form,
            widths,
            entropies: widths.map(|width| form.entropy(width)),
        })
    }

    /// The part within these widths, if there is one.
    pub fn within(self, [least, most]: [usize; 2]) -> Option<Self> {
        let widths = [least.max(self.widths[0]), most.min(self.widths[1])];
        if widths == self.widths { Some(self) } else { Self::new(self.form, widths) }
    }

    /// The part within these entropies.
    pub fn within_entropies(self, [least, most]: [f64; 2]) -> Option<Self> {
        let [lowest, highest] = self.entropies;
        if highest < least || lowest > most {
            return None;
        }
        let first = if lowest < least {
            first_width(self.widths, |width| self.form.entropy(width) >= least)
        } else {
            0
        };
        let past = if highest > most {
            first_width(self.widths, |width| self.form.entropy(width) > most)
        } else {
            usize::MAX
        };
        self.within([first, past - 1])
    }
}

/// The first of a run of widths from which on something `holds`, or else the one after them.
pub(super) fn first_width([first, last]: [usize; 2], holds: impl Fn(usize) -> bool) -> usize {
    let (mut low, mut high) = (first / WIDTH_STEP, last / WIDTH_STEP + 1);
    while low < high {
        let middle = (low + high) / 2;
        (low, high) = if holds(middle * WIDTH_STEP) { (low, middle) } else { (middle + 1, high) };
    }
    low * WIDTH_STEP
}

/// The least and the most of each figure of one stage's choices.
#[derive(Clone, Copy, Debug)]
pub(super) struct Hull {
    pub layers: [usize; 2],
    pub widths: [usize; 2],
    pub outputs: [usize; 2],
    pub entropies: [f64; 2],
}

#[derive(Clone, Debug)]
pub(super) struct Region<'a>(pub [Vec<Choice<'a>>; STAGES]);

impl<'a> Region<'a> {
    pub fn whole(problem: &Problem, forms: &'a Forms) -> Self {
        let choice = |form: &'a Form| {
            Choice::new(
                form,
                [
                    (problem.width_per_layer * form.layers()).max(1),
                    MOST_CHANNELS.saturating_sub(form.grown()),
                ],
            )
        };
        Self(forms.each_ref().map(|forms| forms.iter().filter_map(choice).collect()))
    }

    /// None for an empty region.
    pub fn hulls(&self) -> Option<[Hull; STAGES]> {
        let of_choice = |&Choice { form, widths, entropies }: &Choice| Hull {
            layers: [form.layers(); 2],
            widths,
            outputs: widths.map(|width| width + form.grown()),
            entropies,
        };
        let span = |one: [usize; 2], other: [usize; 2]| [one[0].min(other[0]), one[1].max(other[1])];
        let join = |one: Hull, other: Hull| Hull {
            layers: span(one.layers, other.layers),
            widths: span(one.widths, other.widths),
            outputs: span(one.outputs, other.outputs),
            entropies: [one.entropies[0].min(other.entropies[0]), one.entropies[1].max(other.entropies[1])],
        };
        let [first, second, third, fourth] =
            self.0.each_ref().map(|choices| choices.iter().map(of_choice).reduce(join));
        Some([first?, second?, third?, fourth?])
    }

    /// Replaces each choice of a stage by its part that is worth keeping.
    pub fn narrow(&mut self, stage: usize, mut part: impl FnMut(Choice<'a>) -> Option<Choice<'a>>) {
        self.0[stage].retain_mut(|choice| part(*choice).map(|part| *choice = part).is_some());
    }

    /// The number of designs, whether they meet the constraints or not.
    pub fn size(&self) -> f64 {
        let widths = |choice: &Choice| (choice.widths[1] - choice.widths[0]) / WIDTH_STEP + 1;
        self.0.iter().map(|choices| choices.iter().map(widths).sum::<usize>() as f64).product()
    }

    /// Splits very loose widths first. Then it takes the stage whose entropy is least settled, by its layers,
    /// or else its forms, or else its widths. One design has no halves.
    pub fn halves(&self) -> Option<[Self; 2]> {
        let hulls = self.hulls()?;
        let extent = |stage: &usize| hulls[*stage].widths[1] - hulls[*stage].widths[0];
        let loose = (0..STAGES)
            .filter(|stage| extent(stage) > LOOSE_WIDTHS * hulls[*stage].widths[0])
            .max_by_key(extent);
        let sums = running_sums(hulls.map(|hull| hull.entropies[1]));
        let doubt = |stage: usize| (hulls[stage].entropies[1] - hulls[stage].entropies[0]) / sums[stage];
        let open = (0..STAGES).filter(|stage| self.0[*stage].len() > 1 || extent(stage) > 0);
        let stage = loose.or(open.max_by(|&a, &b| doubt(a).total_cmp(&doubt(b))))?;

        let (choices, Hull { layers: [fewest, most], widths: [first, last], .. }) =
            (&self.0[stage], hulls[stage]);
        let parts = if loose.is_some() || choices.len() == 1 {
            let middle = (first * last).isqrt();
            [[first, middle], [middle + 1, last]]
                .map(|widths| choices.iter().filter_map(|choice| choice.within(widths)).collect())
        } else {
            let by_layers = choices.partition_point(|choice| choice.form.layers() <= (fewest + most) / 2);
            let (front, back) = choices.split_at(if fewest < most { by_layers } else { choices.len() / 2 });
            [front.to_vec(), back.to_vec()]
        };
        Some(parts.map(|part| {
            let mut half = self.clone();
            half.0[stage] = part;
            half
        }))
    }
}
