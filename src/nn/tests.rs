//! The families against PyTorch, whose results `benches/peers/torch_fixtures.py` saved.

use std::path::{Path, PathBuf};

use safetensors::SafeTensors;

use super::{Architecture, Layer, Stage, TensorFile, TensorWriter, stack};
use crate::Shape;
use crate::autodiff::tests::compare::{on_device, shape};
use crate::autodiff::tests::reference::Values;
use crate::autodiff::{Graph, Network, Parameter, Passes};
use crate::kernels::tests::harness::{assert_close, devices, in_every_profile};

const FAMILIES: [&str; 6] = ["compact", "resnet", "densenet", "resnext", "densenet-bc", "stack"];
const CLASSES: usize = 3;

struct Fixture {
    path: PathBuf,
    bytes: Vec<u8>,
    graph: Graph,
    batch: usize,
}

impl Fixture {
    fn of(family: &str) -> Self {
        let path = Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("tests/fixtures/{family}.safetensors"));
        let bytes = std::fs::read(&path).unwrap();
        let (_, header) = SafeTensors::read_metadata(&bytes).unwrap();
        let [batch, height, width, channels] = header.info("batch.images").unwrap().shape[..] else {
            panic!()
        };
        let input = shape(height, width, channels);
        let mut architecture = serde_json::from_str(&header.metadata().as_ref().unwrap()["model"]).unwrap();
        if let Architecture::Compact { width } = architecture {
            let layers = stack::compact(input, width)
                .into_iter()
                .filter(|layer| !matches!(layer, Layer::Dropout { .. }));
            architecture = Architecture::Stack { layers: layers.collect() };
        }
        let (mut graph, logits) = architecture.graph(input, CLASSES).unwrap();
        let targets = graph.input(shape(1, 1, CLASSES)).unwrap();
        graph.cross_entropy(logits, targets).unwrap();
        Self { path, bytes, graph, batch }
    }

    fn tensor(&self, name: &str) -> Vec<f64> {
        let tensor = SafeTensors::deserialize(&self.bytes).unwrap().tensor(name).unwrap();
        bytemuck::pod_collect_to_vec::<_, f32>(tensor.data()).into_iter().map(f64::from).collect()
    }

    fn tensors(&self, prefix: &str, list: &[Parameter]) -> Vec<Vec<f64>> {
        list.iter().map(|one| self.tensor(&format!("{prefix}{}", one.name()))).collect()
    }
}

#[test]
fn a_step_of_each_family_matches_pytorch() {
    for family in FAMILIES {
        let fixture = Fixture::of(family);
        let (graph, batch) = (&fixture.graph, fixture.batch);
        let targets =
            (0..batch * CLASSES).map(|place| f64::from(place % CLASSES == place / CLASSES % CLASSES));
        let given = Values {
            inputs: vec![fixture.tensor("batch.images"), targets.collect()],
            parameters: fixture.tensors("", graph.parameters()),
            statistics: fixture.tensors("", graph.statistics()),
            output: [1.0 / batch as f64, 0.0, 0.0, 0.0].repeat(batch),
        };
        in_every_profile(&devices().standard, |gpu| {
            let network = Network::new(gpu, graph, batch, Passes::Training).unwrap();
            let [inferred, trained] = on_device(&network, graph, &given);
            for (result, expected) in
                inferred.output.chunks(4).zip(fixture.tensor("batch.probabilities").chunks(CLASSES))
            {
                let highest = expected.iter().copied().fold(0.0, f64::max);
                assert_close(gpu, &[result[2], expected[result[1] as usize]], &[highest; 2], 1e-5);
            }
            let losses = Vec::from_iter(trained.output.iter().copied().step_by(4));
            assert_close(gpu, &losses, &fixture.tensor("batch.losses"), 2e-5);
            assert_close(
                gpu,
                &trained.statistics.concat(),
                &fixture.tensors("after.", graph.statistics()).concat(),
                1e-5,
            );

            let expected = fixture.tensors("gradient.", graph.parameters());
            let places = Vec::from_iter(0..expected.len());
            let layer_of = |place: &usize| graph.parameters()[*place].name().rsplit_once('.').unwrap().0;
            for layer in places.chunk_by(|one, other| layer_of(one) == layer_of(other)) {
                let pairs =
                    || layer.iter().flat_map(|&place| trained.parameters[place].iter().zip(&expected[place]));
                let error = pairs().map(|(ours, theirs)| (ours - theirs).powi(2)).sum::<f64>().sqrt();
                let norm = pairs().map(|(_, theirs)| theirs * theirs).sum::<f64>().sqrt();
                assert!(
                    error < 1e-4 * norm,
                    "{family}'s {} is off by {error} of {norm}",
                    layer_of(&layer[0])
                );
            }
        });
    }
}

#[test]
fn weights_are_written_as_pytorch_writes_them() {
    for fixture in FAMILIES.map(Fixture::of) {
        let weights = TensorFile::read(&fixture.path).unwrap().weights("", &fixture.graph).unwrap();
        let bytes = TensorWriter::of(&fixture.graph, &weights).to_bytes(None);
        let [ours, theirs] = [&bytes, &fixture.bytes].map(|bytes| {
            let mut tensors = SafeTensors::deserialize(bytes).unwrap().tensors();
            // PyTorch loads a state without its count of batches.
            let others = ["batch.", "gradient.", "after."];
            tensors.retain(|(name, _)| {
                !others.iter().any(|prefix| name.starts_with(prefix)) && !name.ends_with("tracked")
            });
            tensors.sort_by(|one, other| one.0.cmp(&other.0));
            tensors
        });
        assert!(ours == theirs, "{}", fixture.path.display());
    }
}

#[test]
fn the_papers_parameter_counts_come_out() {
    let count = |architecture: Architecture, input: Shape, classes| {
        architecture.graph(input, classes).unwrap().0.parameter_count()
    };
    let (named, colour) = (|name| Architecture::named(name).unwrap(), shape(32, 32, 3));
    assert_eq!(count(named("compact"), shape(28, 28, 1), 10), 623_906);
    for (architecture, parameters) in [
        (named("resnet-20"), 273_066),
        (named("ResNet50"), 760_266),
        (named("resnet-26").with_width(24).unwrap(), 830_698),
        (named("densenet-40"), 1_059_298),
        (Architecture::Densenet { depth: 16, growth: 20, blocks: 4 }, 692_690),
        (named("resnext-56"), 10_958_144),
        (named("resnext-38"), 7_417_152),
    ] {
        assert_eq!(count(architecture, colour, 10), parameters);
    }
    let stages = [(64, 6), (128, 12), (256, 24), (512, 16)].map(|(width, layers)| Stage {
        width,
        layers,
        growth: 32,
        kernel: 3,
    });
    assert_eq!(count(Architecture::DensenetBc { stages: stages.into() }, colour, 100), 7_048_548);
}

#[test]
fn an_impossible_depth_names_the_nearest() {
    for (name, nearest) in [
        ("resnet-18", "resnet-14 and resnet-20"),
        ("resnet-2", "the smallest is resnet-8"),
        ("densenet-0", "the smallest is densenet-7"),
        ("densenet-122", "densenet-121 and densenet-124"),
        ("resnext-50", "resnext-47 and resnext-56"),
        ("resnet-18446744073709551615", "the largest is resnet-1202"),
    ] {
        let error = Architecture::named(name).unwrap().check().unwrap_err().to_string();
        assert!(error.ends_with(nearest), "{error}");
    }
}
