use std::array::from_fn;

use proptest::prelude::*;

use super::region::Hull;
use super::relaxation::Relaxation;
use super::{Cost, Design, Options, PowerLaw, STAGES, Scored, Task, design};
use crate::kernels::tests::harness::seeded;
use crate::nn::{Architecture, Stage};
use crate::{Error, Monitor, Shape};

fn paper() -> Options {
    Options { classes: 100, ..Options::default() }
}

fn stages_of(design: &Design) -> [Stage; STAGES] {
    design.network.stages.map(|scored| scored.stage)
}

/// The objective if the stages meet every constraint, written out apart from the search's own formulas.
fn plain_score(options: &Options, stages: &[Stage; STAGES]) -> Option<f64> {
    let [layers, widths] = [stages.map(|stage| stage.layers), stages.map(|stage| stage.width)];
    let cost = Task { side: options.side, channels: options.channels, classes: options.classes }.cost(stages);
    let is_allowed = |stage: &Stage| {
        stage.width.is_multiple_of(8)
            && stage.width >= options.width_per_layer * stage.layers
            && options.growths.contains(&stage.growth)
            && options.kernels.contains(&stage.kernel)
    };
    let has_shape = stages.iter().all(is_allowed)
        && options.params.is_none_or(|most| cost.parameters <= most)
        && options.macs.is_none_or(|most| cost.macs <= most)
        && 2 * layers.iter().sum::<usize>() + 5 <= options.depth
        && (1..4).all(|i| {
            widths[i - 1] <= widths[i] && widths[i] as f64 <= options.widening * widths[i - 1] as f64
        })
        && (options.any_order || layers[0] <= layers[1] && layers[1] <= layers[2].min(layers[3]));
    has_shape.then_some(())?;

    let entropies: [f64; 4] = from_fn(|i| {
        let [w, l, growth, k, r] =
            [widths[i], layers[i], stages[i].growth, stages[i].kernel, options.side / (1 << i)]
                .map(|n| n as f64);
        (r * r * (w + l * growth)).ln()
            * (l * (w * k * k).ln() + (1..=layers[i]).map(|n| (n as f64).ln()).sum::<f64>())
    });
    let (x, y) =
        ([1f64, 2.0, 3.0, 4.0].map(f64::ln), [1, 2, 3, 4].map(|i| entropies[..i].iter().sum::<f64>().ln()));
    let sum = |term: &dyn Fn(usize) -> f64| (0..4).map(term).sum::<f64>();
    let b = (4.0 * sum(&|i| x[i] * y[i]) - sum(&|i| x[i]) * sum(&|i| y[i]))
        / (4.0 * sum(&|i| x[i] * x[i]) - sum(&|i| x[i]).powi(2));
    let intercept = sum(&|i| y[i] - b * x[i]) / 4.0;
    let objective = sum(&|i| options.alpha[i % options.alpha.len()] * entropies[i])
        + options.beta * (intercept.exp() - b);
    (0..4).all(|i| (y[i] - intercept - b * x[i]).abs() <= options.residual).then_some(objective)
}

/// Tries every way to go on from these stages whose parameters stay within the budget.
fn exhaustive(options: &Options, stages: &mut Vec<Stage>, spent: u64) -> Option<f64> {
    if let Ok(all) = <&[Stage; STAGES]>::try_from(&stages[..]) {
        return plain_score(options, all);
    }
    let task = Task { side: options.side, channels: options.channels, classes: options.classes };
    let used: usize = stages.iter().map(|stage| stage.layers).sum();
    let mut best = None;
    for layers in 1..=(options.depth - 5) / 2 - used {
        for (&growth, &kernel) in options
            .growths
            .iter()
            .flat_map(|growth| options.kernels.iter().map(move |kernel| (growth, kernel)))
        {
            for width in (stages.last().map_or(8, |last| last.width)..).step_by(8) {
                let stage = Stage { width, layers, growth, kernel };
                let spent = spent + task.stage_cost(stages.len(), stage, width).parameters;
                if Some(spent) > options.params {
                    break;
                }
                stages.push(stage);
                best = [best, exhaustive(options, stages, spent)].into_iter().flatten().reduce(f64::max);
                stages.pop();
            }
        }
    }
    best
}

#[test]
fn the_check_values_come_out() {
    let Design { network, densenet_121, optimal, gap, .. } = &design(&paper(), &()).unwrap();
    let Scored { cost, objective, fit, depth, .. } = densenet_121;
    assert_eq!((*cost, *depth), (Cost { parameters: 7_048_548, macs: 888_442_880 }, 121));
    let worst = fit.residuals.iter().fold(0.0, |worst: f64, residual| worst.max(residual.abs()));
    assert!((objective - 6121.36).abs() < 0.005 && (worst - 0.131).abs() < 0.0005);

    let best_known = [(216, 5), (456, 14), (792, 24), (1424, 19)].map(|(width, layers)| Stage {
        width,
        layers,
        growth: 12,
        kernel: 7,
    });
    assert_eq!(network.stages.map(|scored| scored.stage), best_known);
    assert!((network.objective - 8684.66).abs() < 0.005 && *optimal && *gap == 0.0);
}

#[test]
fn the_cost_model_counts_what_the_builder_builds() {
    let mut random = fastrand::Rng::with_seed(0);
    for _ in 0..50 {
        let task =
            Task { side: random.usize(8..70), channels: random.usize(1..5), classes: random.usize(2..200) };
        let stages = from_fn(|_| Stage {
            width: random.usize(1..300),
            layers: random.usize(1..9),
            growth: random.usize(1..41),
            kernel: 2 * random.usize(..4) + 1,
        });
        let shape = Shape { height: task.side, width: task.side, channels: task.channels };
        let (graph, logits) =
            Architecture::DensenetBc { stages: stages.into() }.graph(shape, task.classes).unwrap();
        let of_convs = graph.conv_layers(logits).into_iter().map(|layer| {
            let output = graph.shape(layer.result).unwrap();
            layer.weights.count() * output.height * output.width
        });
        let head = graph.parameters().iter().find(|one| one.name() == "head.weight").unwrap();
        let macs = (of_convs.sum::<usize>() + head.count()) as u64;
        assert_eq!(task.cost(&stages), Cost { parameters: graph.parameter_count() as u64, macs });
    }
}

proptest! {
    #![proptest_config(seeded(30))]

    #[test]
    fn small_spaces_give_what_exhaustive_search_does(
        (params, macs) in (1_500..14_000u64, prop::option::of(20_000..600_000u64)),
        (side, classes, depth) in (8..20usize, 2..12usize, 13..24usize),
        (alpha, beta) in (prop::array::uniform4(0.05..2.0), prop::sample::select(&[0.0, 0.1, 5.0, 100.0])),
        (residual, widening) in (prop::sample::select(&[0.01, 0.03, 0.1, 10.0]), prop::sample::select(&[1.0, 1.5, 3.0, 100.0])),
        (width_per_layer, any_order) in (0..12usize, any::<bool>()),
        growths in prop::sample::subsequence(&[1, 2, 3, 5], 1..=2),
        kernels in prop::sample::subsequence(&[1, 3, 5], 1..=2),
    ) {
        let options = Options {
            params: Some(params), macs, side, classes, depth, alpha: alpha.into(), beta, residual, widening,
            width_per_layer, any_order, growths, kernels, ..Options::default()
        };
        match (design(&options, &()), exhaustive(&options, &mut Vec::new(), 0)) {
            (Ok(found), Some(best)) => {
                let own = plain_score(&options, &stages_of(&found)).unwrap();
                prop_assert!(found.optimal && (own - best).abs() < 1e-8 && (found.network.objective - own).abs() < 1e-8);
            }
            (found, best) => prop_assert!(found.is_err() && best.is_none(), "{found:?} against {best:?}"),
        }
    }
}

#[test]
fn the_relaxation_never_underrates_a_design_and_is_monotone_only_where_all_are() {
    let (mut random, mut monotone) = (fastrand::Rng::with_seed(0), 0);
    for _ in 0..3000 {
        let (beta, residual) = (100.0 * random.f64().powi(8), 0.01 + 0.3 * random.f64());
        let problem = Options { beta, residual, ..Options::default() }.problem().unwrap();
        let extent = 3.0 * random.f64().powi(4);
        let hulls = from_fn(|_| {
            let lowest = 100.0 + 400.0 * random.f64();
            Hull {
                layers: [1; 2],
                widths: [8; 2],
                outputs: [9; 2],
                entropies: [lowest, lowest * (1.0 + extent)],
            }
        });
        let relaxation = Relaxation::new(&problem, &hulls);
        monotone += usize::from(relaxation.is_monotone);
        let score = |entropies| problem.objective(entropies, &PowerLaw::fit(entropies));
        for _ in 0..10 {
            let entropies = hulls
                .map(|hull| hull.entropies[0] * (1.0 + extent * (2.0 * random.f64() - 0.5).clamp(0.0, 1.0)));
            assert!(relaxation.objective.at(entropies) >= score(entropies) - 1e-9);
            for (stage, own) in PowerLaw::fit(entropies).residuals.into_iter().enumerate() {
                let [up, down] = [stage, STAGES + stage].map(|row| relaxation.slacks[row].at(entropies));
                assert!(up >= residual - own && down >= residual + own);
                let raised = from_fn(|other| entropies[other] + 1e-3 * f64::from(other == stage));
                assert!(!relaxation.is_monotone || own.abs() <= residual && score(raised) > score(entropies));
            }
        }
    }
    assert!((300..2700).contains(&monotone), "{monotone}");
}

#[test]
fn a_larger_budget_never_scores_lower() {
    let budgets = [
        (200_000, 20),
        (300_000, 20),
        (300_000, 30),
        (300_500, 30),
        (1_000_000, 30),
        (1_000_000, 150),
        (2_000_000, 150),
    ];
    let objectives = budgets.map(|(params, macs)| {
        let options = Options { params: Some(params), macs: Some(macs * 1_000_000), ..Options::default() };
        plain_score(&options, &stages_of(&design(&options, &()).unwrap())).unwrap()
    });
    assert!(objectives.is_sorted() && objectives[0] < objectives[6], "{objectives:?}");
}

#[test]
fn a_search_cut_short_brackets_the_optimum() {
    let options =
        Options { params: Some(7_100_000), macs: Some(900_000_000), time_limit: Some(0.0), ..paper() };
    let found = design(&options, &()).unwrap();
    assert!(!found.optimal && found.network.objective <= 8684.66 && (8684.65..1e5).contains(&found.bound));
    assert!(plain_score(&options, &stages_of(&found)).is_some());
    assert!((found.network.objective * (1.0 + found.gap) - found.bound).abs() < 1e-6);

    struct Stops;
    impl Monitor for Stops {
        fn should_stop(&self) -> bool {
            true
        }
    }
    assert!(matches!(design(&paper(), &Stops), Err(Error::Interrupted)));
}

#[test]
fn a_budget_that_nothing_fits_gets_the_smallest_that_does() {
    let least = Task { side: 32, channels: 3, classes: 10 }
        .cost(&[Stage { width: 16, layers: 1, growth: 12, kernel: 3 }; 4]);
    let within = |params, macs| {
        design(&Options { params, macs, ..Options::default() }, &()).map_err(|error| error.to_string())
    };
    let Cost { parameters, macs } = least;
    assert_eq!(within(Some(parameters), Some(macs)).unwrap().network.cost, least);
    assert!(
        within(Some(parameters - 1), None).unwrap_err().ends_with(&format!("takes --params {parameters}"))
    );
    assert!(within(Some(1 << 20), Some(5)).unwrap_err().ends_with(&format!("takes --macs {macs}")));
    assert!(within(Some(1), Some(1)).unwrap_err().ends_with(&format!("--params {parameters} --macs {macs}")));
}
