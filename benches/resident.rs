//! Times the kernels on data that is already on the device. `benches/compare.py` runs it beside the peers.

use std::error::Error;
use std::path::PathBuf;
use std::time::Instant;

use clap::Parser;
use gpu_entsel::data::Source;
use gpu_entsel::gpu::{Gpu, Recording, Step};
use gpu_entsel::kernels::{self, ClassGroups, Order, Pairs, Pivots, RowFormat, Segmented, Window};
use gpu_entsel::select::{self, Keep, Method, Options, Samples};
use gpu_entsel::wgpu;

type Result<T = ()> = std::result::Result<T, Box<dyn Error>>;

#[derive(Parser)]
struct Args {
    /// An uncompressed IDX file of 8-bit images, with its labels beside it. Without it, only sort and top-k
    images: Option<PathBuf>,
    /// An index or part of a name from `gpu-entsel devices`
    #[arg(long)]
    device: Option<String>,
    /// The tile profile, if not the device's default
    #[arg(long)]
    profile: Option<String>,
    /// Only the cases whose name holds this
    #[arg(long, default_value = "")]
    filter: String,
    /// Also time each kernel of a case alone
    #[arg(long)]
    steps: bool,
    /// Cargo passes this
    #[arg(long, hide = true)]
    bench: bool,
}

struct Bench {
    gpu: Gpu,
    args: Args,
}

fn main() -> Result {
    let args = Args::parse();
    let mut gpu = Gpu::open(args.device.as_deref())?;
    if let Some(name) = &args.profile {
        let profile = gpu.profiles().into_iter().find(|profile| profile.to_string() == *name);
        gpu = gpu.with_profile(profile.ok_or("this device has no such profile")?)?;
    }
    println!("{}", serde_json::json!({ "device": gpu.info(), "profile": gpu.profile().to_string() }));
    let bench = Bench { gpu, args };
    bench.copy()?;
    if let Some(images) = &bench.args.images {
        bench.selection(images.clone())?;
    }
    bench.pairs("2^24", &[1 << 24], &[("1,000", 1000), ("30%", 5_033_165)])?;
    bench.pairs("100,000 segments of 160", &[160; 100_000], &[("48", 48)])
}

impl Bench {
    /// The device's limit: the faster of the driver's copy and a shader's, counting reads and writes.
    fn copy(&self) -> Result {
        const SHADER: &str = "
            @group(0) @binding(0) var<storage> source: array<vec4u>;
            @group(0) @binding(1) var<storage, read_write> copy: array<vec4u>;
            @compute @workgroup_size(256) fn main(@builtin(global_invocation_id) id: vec3u) {
                copy[id.y * 65536u + id.x] = source[id.y * 65536u + id.x];
            }";
        if !self.wants("copy") {
            return Ok(());
        }
        let (device, mebibytes) = (self.gpu.device(), (self.gpu.binding_limit() >> 20).min(1024));
        let (source, copy) =
            (self.gpu.upload(&vec![1u8; mebibytes << 20])?, self.gpu.buffer::<u8>(mebibytes << 20)?);
        let pipeline = device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
            label: None,
            layout: None,
            module: &device.create_shader_module(wgpu::ShaderModuleDescriptor {
                label: None,
                source: wgpu::ShaderSource::Wgsl(SHADER.into()),
            }),
            entry_point: None,
            compilation_options: Default::default(),
            cache: None,
        });
        let entries = [(0, &source), (1, &copy)].map(|(binding, buffer)| wgpu::BindGroupEntry {
            binding,
            resource: buffer.raw().as_entire_binding(),
        });
        let layout = &pipeline.get_bind_group_layout(0);
        let bindings =
            device.create_bind_group(&wgpu::BindGroupDescriptor { label: None, layout, entries: &entries });

        let by_shader = self.seconds(|encoder| {
            let mut pass = encoder.begin_compute_pass(&Default::default());
            pass.set_pipeline(&pipeline);
            pass.set_bind_group(0, &bindings, &[]);
            pass.dispatch_workgroups(256, mebibytes as u32, 1);
        })?;
        let by_driver =
            self.seconds(|encoder| encoder.copy_buffer_to_buffer(source.raw(), 0, copy.raw(), 0, None))?;
        let (seconds, bytes) = (by_shader.min(by_driver), 2 * (mebibytes << 20));
        println!(
            "{}",
            serde_json::json!({ "name": "copy", "seconds": seconds, "dispatches": 1, "bytes": bytes })
        );
        Ok(())
    }

    fn selection(&self, images: PathBuf) -> Result {
        let gpu = &self.gpu;
        let dataset = Source { path: Some(images.clone()), ..Source::default() }.open(&())?;
        let format = RowFormat { element: dataset.element(), shape: dataset.shape() };
        let (stride, file) = (format.stride(), std::fs::read(images)?);
        let mut pixels = Vec::with_capacity(dataset.len() * stride);
        for row in file[file.len() - dataset.len() * format.bytes()..].chunks(format.bytes()) {
            pixels.extend(row);
            pixels.resize(pixels.len().next_multiple_of(stride), 0);
        }
        let window_rows = gpu.binding_limit() / stride;
        let window = |(index, bytes): (usize, &[u8])| {
            let first = index * window_rows;
            Ok(Window { data: gpu.upload(bytes)?, stride, rows: first..first + bytes.len() / stride })
        };
        let windows =
            pixels.chunks(window_rows * stride).enumerate().map(window).collect::<Result<Vec<_>>>()?;

        let (labels, class_counts) = (&gpu.upload(dataset.labels().classes())?, dataset.labels().counts());
        let samples = Samples { format, scale: dataset.scale(), labels, class_counts };
        for method in [Method::Centmax, Method::Spread] {
            let options =
                Options { method, keep: Keep::Fraction("0.3".parse()?), ranks: false, ..Options::default() };
            let name = format!("select {method}");
            if let Some(resident) =
                self.case(&name, |recording| select::record(recording, samples, &windows, &options))?
            {
                let mut kept = gpu.download(&resident.kept)?;
                kept.sort_unstable();
                assert!(kept == select::select(gpu, &dataset, &options, &())?.indices, "{name} is wrong");
            }
        }

        let mut setup = Recording::new(gpu);
        let lengths: Vec<_> = windows.iter().map(|window| window.rows.len() as u32).collect();
        let groups = ClassGroups::record(&mut setup, labels, class_counts.len(), &lengths)?;
        let pivots = Pivots::new(gpu, format, dataset.scale(), class_counts)?;
        let average = |recording: &mut Recording| {
            pivots.clear(recording);
            windows.iter().try_for_each(|window| pivots.add(recording, window, &groups))?;
            pivots.finish(recording)
        };
        average(&mut setup)?;
        gpu.run(&setup)?;
        self.case("pivots", average)?;

        let (products, centered) = (gpu.buffer(dataset.len())?, gpu.buffer(windows[0].data.len())?);
        self.case("score", |recording| {
            windows
                .iter()
                .try_for_each(|window| kernels::score(recording, window, &groups, &pivots, &products))
        })?;
        self.case("center", |recording| {
            windows
                .iter()
                .try_for_each(|window| kernels::center(recording, window, format, &centered).map(drop))
        })?;
        Ok(())
    }

    /// Sorts and selects from f32 keys that are uniform in 0..1, with their positions as values.
    fn pairs(&self, size: &str, lengths: &[u32], keeps: &[(&str, u32)]) -> Result {
        let (gpu, len) = (&self.gpu, lengths[0] as usize);
        let mut rng = fastrand::Rng::with_seed(0);
        let keys: Vec<f32> = (0..len * lengths.len()).map(|_| rng.f32()).collect();
        let expected = std::cell::LazyCell::new(|| {
            let mut order: Vec<u32> = (0..keys.len() as u32).collect();
            let descending = |&a: &u32, &b: &u32| keys[b as usize].total_cmp(&keys[a as usize]);
            order.chunks_mut(len).for_each(|segment| segment.sort_by(descending));
            order
        });
        let input = Segmented { keys: &gpu.upload(&keys)?, values: None, lengths, order: Order::Descending };
        let output = Pairs::new(gpu, keys.len())?;

        if self.case(&format!("sort {size}"), |recording| kernels::sort(recording, input, &output))?.is_some()
        {
            assert!(gpu.download(&output.values)? == *expected, "the sort is wrong");
        }
        for &(label, keep) in keeps {
            let counts = vec![keep; lengths.len()];
            let name = format!("top {label} of {size}");
            if self.case(&name, |recording| kernels::top_k(recording, input, &counts, &output))?.is_some() {
                let mut best: Vec<_> =
                    expected.chunks(len).flat_map(|order| &order[..keep as usize]).copied().collect();
                let mut found = gpu.download(&output.values.first(best.len())?)?;
                best.sort_unstable();
                found.sort_unstable();
                assert!(found == best, "{name} is wrong");
            }
        }
        Ok(())
    }

    fn wants(&self, name: &str) -> bool {
        name.contains(&self.args.filter)
    }

    fn case<T>(
        &self,
        name: &str,
        record: impl FnOnce(&mut Recording) -> gpu_entsel::Result<T>,
    ) -> Result<Option<T>> {
        if !self.wants(name) {
            return Ok(None);
        }
        let mut recording = Recording::new(&self.gpu);
        let recorded = record(&mut recording)?;
        let steps = recording.steps();
        let line = serde_json::json!({
            "name": name,
            "seconds": self.seconds(|encoder| recording.encode(encoder))?,
            "dispatches": steps.iter().filter(|step| step.name != "clear").count(),
            "bytes": steps.iter().map(|step| step.bytes).sum::<u64>(),
        });
        println!("{line}");
        if self.args.steps {
            for step in steps.chunks(1) {
                let seconds = self.submit(1, |encoder| Step::encode_all(step, encoder))?;
                eprintln!("  {:16}{:9.3} ms", step[0].name, 1e3 * seconds);
            }
        }
        Ok(Some(recorded))
    }

    /// The median of seven submissions, each with enough repeats to hide the wait for it.
    fn seconds(&self, encode: impl Fn(&mut wgpu::CommandEncoder)) -> Result<f64> {
        self.submit(1, &encode)?;
        let repeats = (0.03 / self.submit(1, &encode)?).clamp(1.0, 200.0) as u32;
        let mut times = (0..7).map(|_| self.submit(repeats, &encode)).collect::<Result<Vec<_>>>()?;
        times.sort_by(f64::total_cmp);
        Ok(times[times.len() / 2])
    }

    /// Wall-clock seconds for each repeat, from submission to completion.
    fn submit(&self, repeats: u32, encode: impl Fn(&mut wgpu::CommandEncoder)) -> Result<f64> {
        let mut encoder = self.gpu.device().create_command_encoder(&Default::default());
        (0..repeats).for_each(|_| encode(&mut encoder));
        let commands = encoder.finish();
        let start = Instant::now();
        self.gpu.queue().submit([commands]);
        self.gpu.device().poll(wgpu::PollType::wait_indefinitely())?;
        let seconds = start.elapsed().as_secs_f64();
        // A device that failed on the way says so here.
        self.gpu.run(&Recording::new(&self.gpu))?;
        Ok(seconds / f64::from(repeats))
    }
}
