//! Every variant of every shader, through each of naga's back ends. This needs no device.

use std::collections::HashSet;
use std::path::Path;
use std::sync::{LazyLock, OnceLock};

use naga::back::{glsl, hlsl, msl, spv};
use naga::valid::{Capabilities, ModuleInfo, ValidationFlags, Validator};
use naga::{Module, TypeInner};

use crate::autodiff::ops::{
    concat, conv, dropout, elementwise, first_layer, loss, mcce, norm, pool, product, sums,
};
use crate::autodiff::{Clock, SinkParams, View, kernel_entropy};
use crate::gpu::{Kernel, Params, Profile};
use crate::kernels::radix::passes::{self, Block, Progress};
use crate::kernels::radix::{sort, top_k};
use crate::kernels::{center, entropy, features, histograms, images, picks, pivots, score};
use crate::train::{batcher, feed, optimizer, scanner, stepper};

const PROFILES: [Profile; 8] = [
    Profile::Software { wide_loads: false, lanes: 1 },
    Profile::Software { wide_loads: true, lanes: 8 },
    Profile::Software { wide_loads: false, lanes: 4 },
    Profile::Workgroup,
    // lavapipe, Intel, NVIDIA and AMD.
    Profile::Subgroup { narrowest: 8, widest: 8 },
    Profile::Subgroup { narrowest: 16, widest: 32 },
    Profile::Subgroup { narrowest: 32, widest: 32 },
    Profile::Subgroup { narrowest: 32, widest: 64 },
];

struct Variant {
    name: String,
    source: String,
    profile: Profile,
    check_params: fn(&Module, &str),
    parsed: OnceLock<(Module, ModuleInfo)>,
}

fn variants_of<P: Params>(kernel: &Kernel<P>, profile: Profile) -> Vec<Variant> {
    let mut all_choices = vec![Vec::new()];
    for switch in kernel.switches {
        let extend =
            |choices: Vec<_>| (0..switch.values.len()).map(move |next| [&choices[..], &[next]].concat());
        all_choices = all_choices.into_iter().flat_map(extend).collect();
    }
    let variant = |choices: Vec<usize>| Variant {
        name: format!("{} {choices:?} {profile:?}", kernel.name),
        source: kernel.compose(profile, &choices),
        profile: kernel.tiling(profile).0,
        check_params: check_layout::<P>,
        parsed: OnceLock::new(),
    };
    all_choices.into_iter().map(variant).collect()
}

/// Parsed once for all the tests. Profiles that give a kernel the same source count once.
fn variants() -> &'static [Variant] {
    static VARIANTS: LazyLock<Vec<Variant>> = LazyLock::new(|| {
        let mut sources = HashSet::new();
        all_variants().into_iter().filter(|variant| sources.insert(variant.source.clone())).collect()
    });
    &VARIANTS
}

fn all_variants() -> Vec<Variant> {
    let of_profile = |profile| {
        [
            variants_of(&pivots::CLASS_SUMS, profile),
            variants_of(&pivots::CLASS_PIVOTS, profile),
            variants_of(&pivots::LOG_PARTITIONS, profile),
            variants_of(&score::SCORE, profile),
            variants_of(&score::SCORE_MERGE, profile),
            variants_of(&center::CENTER_BOUNDS, profile),
            variants_of(&center::CENTER_SHIFT, profile),
            variants_of(&passes::COUNT, profile),
            variants_of(&passes::SCAN, profile),
            variants_of(&passes::SHORT, profile),
            variants_of(sort::scatter(profile), profile),
            variants_of(&top_k::NARROW, profile),
            variants_of(&top_k::COLLECT, profile),
            variants_of(&picks::GATHER, profile),
            variants_of(&picks::RANDOM_KEYS, profile),
            variants_of(&picks::RANKS, profile),
            variants_of(&picks::SPREAD, profile),
            variants_of(&images::GREY_LEVELS, profile),
            variants_of(&entropy::DISK_1, profile),
            variants_of(&entropy::DISK_2, profile),
            variants_of(&entropy::SLIDE, profile),
            variants_of(&entropy::MEANS, profile),
            variants_of(&histograms::HISTOGRAM, profile),
            variants_of(&histograms::SHANNON, profile),
            variants_of(&features::FEATURE_COUNTS, profile),
            variants_of(&features::FEATURE_BITS, profile),
            variants_of(&features::SURPRISAL, profile),
            variants_of(&concat::SPLICE, profile),
            variants_of(&conv::CONV, profile),
            variants_of(&conv::CONV_WEIGHTS, profile),
            variants_of(&loss::LOSS, profile),
            variants_of(&mcce::MCCE, profile),
            variants_of(&mcce::MCCE_BACKWARD, profile),
            variants_of(&kernel_entropy::KERNEL_RANGES, profile),
            variants_of(&kernel_entropy::KERNEL_ENTROPY, profile),
            variants_of(&dropout::DROPOUT, profile),
            variants_of(&elementwise::COPY, profile),
            variants_of(&first_layer::FIRST_LAYER, profile),
            variants_of(&first_layer::FIRST_LAYER_WEIGHTS, profile),
            variants_of(&norm::NORM, profile),
            variants_of(&norm::NORM_TERMS, profile),
            variants_of(&norm::NORM_TERMS_BACKWARD, profile),
            variants_of(&pool::POOL, profile),
            variants_of(&pool::POOL_BACKWARD, profile),
            variants_of(&sums::CHANNEL_SUMS, profile),
            variants_of(&sums::MERGE, profile),
            variants_of(&batcher::BATCH_SAMPLES, profile),
            variants_of(&batcher::BATCH_TARGETS, profile),
            variants_of(&optimizer::OPTIMIZE, profile),
            variants_of(&scanner::COLLECT, profile),
            variants_of(&scanner::ADVANCE, profile),
            variants_of(&stepper::TALLY, profile),
        ]
    };
    PROFILES.into_iter().flat_map(of_profile).flatten().collect()
}

impl Variant {
    fn capabilities(&self) -> Capabilities {
        match self.profile {
            Profile::Subgroup { .. } => Capabilities::SUBGROUP,
            Profile::Software { wide_loads, lanes } => {
                let mut capabilities = Capabilities::empty();
                capabilities.set(Capabilities::SHADER_INT64, wide_loads);
                capabilities.set(Capabilities::SUBGROUP, lanes > 1);
                capabilities
            }
            Profile::Workgroup => Capabilities::empty(),
        }
    }

    fn module(&self) -> &(Module, ModuleInfo) {
        self.parsed.get_or_init(|| self.parse())
    }

    /// Parses and validates, with no capability that the profile does not ask of the device.
    fn parse(&self) -> (Module, ModuleInfo) {
        let Self { name, source, .. } = self;
        let module = naga::front::wgsl::parse_str(source)
            .unwrap_or_else(|e| panic!("{name}: {}", e.emit_to_string(source)));
        let info = Validator::new(ValidationFlags::all(), self.capabilities()).validate(&module);
        (module, info.unwrap_or_else(|error| panic!("{name}: {}", error.emit_to_string(source))))
    }
}

fn declared<'a>(module: &'a Module, name: &str) -> Option<&'a naga::Type> {
    module.types.iter().map(|(_, declared)| declared).find(|declared| declared.name.as_deref() == Some(name))
}

/// In every shader that declares the struct, which some must.
fn check_shared<P: Params>(name: &str) {
    let modules = variants()
        .iter()
        .map(|variant| &variant.module().0)
        .filter(|module| declared(module, name).is_some());
    assert!(
        modules.inspect(|module| check_layout::<P>(module, name)).count() > 0,
        "no shader declares {name}"
    );
}

fn check_layout<P: Params>(module: &Module, name: &str) {
    let declared = declared(module, name).unwrap();
    let TypeInner::Struct { members, span } = &declared.inner else { panic!("{name} is no struct") };
    let fields = members.iter().map(|member| {
        let type_name = match module.types[member.ty].inner {
            TypeInner::Scalar(naga::Scalar::U32) => "u32",
            TypeInner::Scalar(naga::Scalar::F32) => "f32",
            _ => module.types[member.ty].name.as_deref().unwrap_or("another type"),
        };
        (member.name.as_deref().unwrap(), type_name, member.offset as usize)
    });
    let expected = P::FIELDS
        .iter()
        .map(|&(field, type_name, offset)| (field, type_name.trim_end_matches("Params"), offset));
    assert_eq!(Vec::from_iter(fields), Vec::from_iter(expected));
    assert_eq!(*span as usize, size_of::<P>());
}

#[test]
fn every_variant_translates_for_every_back_end() {
    for variant in variants() {
        let (name, (module, info)) = (&variant.name, variant.module());
        let is_plain = variant.capabilities().is_empty();

        let options = spv::Options { lang_version: (1, 3), ..Default::default() };
        spv::write_vec(module, info, &options, None).expect(name);

        let options = msl::Options { lang_version: (2, 3), ..Default::default() };
        let (_, translated) = msl::write_string(module, info, &options, &Default::default()).expect(name);
        assert!(translated.entry_point_names.iter().all(Result::is_ok), "{name}");

        let shader_model = if is_plain { hlsl::ShaderModel::V5_1 } else { hlsl::ShaderModel::V6_0 };
        let special_constants_binding = Some(hlsl::BindTarget { space: 1, ..Default::default() });
        let (options, mut text) =
            (hlsl::Options { shader_model, special_constants_binding, ..Default::default() }, String::new());
        let translated =
            hlsl::Writer::new(&mut text, &options, &Default::default()).write(module, info, None);
        assert!(translated.expect(name).entry_point_names.iter().all(Result::is_ok), "{name}");
        // HLSL lacks these built-in values, and naga supplies them only to an entry point's own arguments.
        assert!(text.contains("uint3(_NagaConstants."), "{name}");
        assert_eq!(
            text.contains("WaveGetLaneCount()"),
            matches!(variant.profile, Profile::Subgroup { .. }),
            "{name}"
        );

        // wgpu has neither subgroups nor 64-bit integers on GL.
        for version in
            [glsl::Version::Desktop(430), glsl::Version::new_gles(310)].into_iter().filter(|_| is_plain)
        {
            let options = glsl::Options { version, ..Default::default() };
            let stage = glsl::PipelineOptions {
                shader_stage: naga::ShaderStage::Compute,
                entry_point: "main".into(),
                multiview: None,
            };
            let mut writer =
                glsl::Writer::new(String::new(), module, info, &options, &stage, Default::default())
                    .expect(name);
            writer.write().expect(name);
        }
    }
}

#[test]
fn rust_structs_have_nagas_layouts() {
    for variant in variants() {
        let (module, _) = variant.module();
        (variant.check_params)(module, "Params");
    }
    check_shared::<Block>("Block");
    check_shared::<Progress>("Progress");
    check_shared::<images::Run>("Run");
    check_shared::<histograms::Sums>("Sums");
    check_shared::<View>("View");
    check_shared::<SinkParams>("Sink");
    check_shared::<product::ProductParams>("Product");
    check_shared::<conv::WindowParams>("Window");
    check_shared::<kernel_entropy::Layer>("Layer");
    check_shared::<Clock>("Clock");
    check_shared::<feed::Cursor>("Cursor");
    check_shared::<optimizer::Rate>("Rate");
    check_shared::<stepper::Entry>("Entry");
}

#[test]
fn every_variant_fits_wgpus_default_limits() {
    let limits = wgpu::Limits::default();
    for variant in variants() {
        let (module, info) = variant.module();
        let used = || {
            module.global_variables.iter().filter(|(handle, _)| !info.get_entry_point(0)[*handle].is_empty())
        };
        let shared = used().filter(|(_, variable)| variable.space == naga::AddressSpace::WorkGroup);
        let bytes: u32 =
            shared.map(|(_, variable)| module.types[variable.ty].inner.size(module.to_ctx())).sum();
        assert!(bytes <= limits.max_compute_workgroup_storage_size, "{}", variant.name);
        let buffers =
            used().filter(|(_, variable)| matches!(variable.space, naga::AddressSpace::Storage { .. }));
        assert!(buffers.count() as u32 <= limits.max_storage_buffers_per_shader_stage, "{}", variant.name);
        assert!(
            module.entry_points[0].workgroup_size[0] <= limits.max_compute_workgroup_size_x,
            "{}",
            variant.name
        );
    }
}

#[test]
fn no_shader_file_escapes_these_tests() {
    fn visit(path: &Path, variants: &[Variant]) {
        if path.is_dir() {
            path.read_dir().unwrap().for_each(|entry| visit(&entry.unwrap().path(), variants));
        } else if path.extension() == Some("wgsl".as_ref()) {
            let source = std::fs::read_to_string(path).unwrap();
            let opening = source.lines().next().unwrap();
            assert!(variants.iter().any(|variant| variant.source.contains(opening)), "{}", path.display());
        }
    }
    visit(&Path::new(env!("CARGO_MANIFEST_DIR")).join("shaders"), variants());
}
