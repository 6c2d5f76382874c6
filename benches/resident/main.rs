//! Times the kernels on data that is already on the device. `compare.py` and `entropy.py` run it beside the peers.

mod measures;
mod selection;

use std::error::Error;
use std::path::PathBuf;
use std::time::Instant;

use clap::Parser;
use gpu_entsel::gpu::{Gpu, Recording, Step};
use gpu_entsel::kernels::RowFormat;
use gpu_entsel::wgpu;

type Result<T = ()> = std::result::Result<T, Box<dyn Error>>;

#[derive(Parser)]
struct Args {
    /// An uncompressed IDX file of 8-bit images, with its labels beside it. Without it, only sort and top-k
    images: Option<PathBuf>,
    /// In place of those cases, time the measures on each of these uncompressed IDX files of 8-bit images
    #[arg(long, value_name = "FILE")]
    measure: Vec<PathBuf>,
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
    if !bench.args.measure.is_empty() {
        return bench.args.measure.iter().try_for_each(|images| bench.measures(images));
    }
    if let Some(images) = &bench.args.images {
        bench.selection(images.clone())?;
    }
    bench.pairs("2^24", &[1 << 24], &[("1,000", 1000), ("30%", 5_033_165)])?;
    bench.pairs("100,000 segments of 160", &[160; 100_000], &[("48", 48)])
}

/// The `count` rows that a file ends with, as a window holds them.
fn padded_rows(file: &[u8], count: usize, format: RowFormat) -> Vec<u8> {
    let mut rows = Vec::with_capacity(count * format.stride());
    for row in file[file.len() - count * format.bytes()..].chunks(format.bytes()) {
        rows.extend(row);
        rows.resize(rows.len().next_multiple_of(format.stride()), 0);
    }
    rows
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
