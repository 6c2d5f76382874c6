//! A kernel's WGSL, its parameters and its compiled variants.

use std::marker::PhantomData;

use super::profile::Tiles;
use super::{Gpu, Profile};
use crate::Result;

/// Joins files of `shaders/`, named without their extension, into one string.
macro_rules! wgsl {
    ($($file:literal),+) => {
        concat!($(include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/shaders/", $file, ".wgsl"))),+)
    };
}
pub(crate) use wgsl;

/// The Rust side of a shader's `struct Params`.
pub(crate) trait Params: bytemuck::Pod + Send + Sync {
    /// The name, type and offset of each field, for the test that compares them with the shader's.
    #[cfg(test)]
    const FIELDS: &[(&str, &str, usize)];
}

/// Declares a struct that a shader reads too.
macro_rules! params {
    ($(#[$doc:meta])* $visibility:vis struct $name:ident { $($field:ident: $type:ty),+ $(,)? }) => {
        $(#[$doc])*
        #[repr(C)]
        #[derive(Clone, Copy, Debug, Default, bytemuck::Pod, bytemuck::Zeroable)]
        $visibility struct $name { $($visibility $field: $type),+ }

        impl $crate::gpu::Params for $name {
            #[cfg(test)]
            const FIELDS: &[(&str, &str, usize)] =
                &[$((stringify!($field), stringify!($type), std::mem::offset_of!($name, $field))),+];
        }
    };
}
pub(crate) use params;

/// A WGSL constant that the host chooses from a fixed list, so that tests can reach every variant.
pub(crate) struct Switch {
    pub name: &'static str,
    pub values: &'static [&'static str],
}

impl Switch {
    pub const fn flag(name: &'static str) -> Self {
        Self { name, values: &["false", "true"] }
    }
}

/// Gives the WGSL that depends on both the profile and the choices.
pub(crate) type Core = fn(Profile, &[usize]) -> String;

/// A compute shader whose binding 0 is a uniform `P`, followed by its buffers.
pub(crate) struct Kernel<P> {
    pub name: &'static str,
    pub source: &'static str,
    pub switches: &'static [Switch],
    /// The threads of a workgroup on a GPU, if not the profile's.
    crew: Option<u32>,
    core: Option<Core>,
    params: PhantomData<P>,
}

impl<P: Params> Kernel<P> {
    pub const fn new(name: &'static str, source: &'static str, switches: &'static [Switch]) -> Self {
        Self { name, source, switches, crew: None, core: None, params: PhantomData }
    }

    /// With workgroups of 32 threads on a GPU: for much workgroup memory a thread, or little work a crew.
    /// `team_swap` then reaches across the whole crew.
    pub const fn narrow(self) -> Self {
        self.with_crew(32)
    }

    /// With workgroups of this many threads on a GPU, and no use of subgroups.
    pub const fn with_crew(mut self, threads: u32) -> Self {
        self.crew = Some(threads);
        self
    }

    pub const fn with_core(mut self, core: Core) -> Self {
        self.core = Some(core);
        self
    }

    pub fn tiling(&self, profile: Profile) -> (Profile, Tiles) {
        self.crew.map_or((profile, profile.tiles()), |crew| profile.narrowed(crew))
    }

    /// The whole WGSL of one variant. `choices` holds an index into each switch's values.
    pub fn compose(&self, profile: Profile, choices: &[usize]) -> String {
        assert_eq!(choices.len(), self.switches.len(), "`{}` needs a choice for each switch", self.name);
        let mut source = String::new();
        for (switch, &choice) in self.switches.iter().zip(choices) {
            source += &format!("const {} = {};\n", switch.name, switch.values[choice]);
        }
        let (profile, tiles) = self.tiling(profile);
        source.extend(self.core.map(|core| core(profile, choices)));
        profile.specialize(tiles, &(source + self.source))
    }

    pub fn pipeline(&self, gpu: &Gpu, choices: &[usize]) -> Result<wgpu::ComputePipeline> {
        gpu.pipeline((self.name, gpu.profile(), choices.to_vec()), || {
            gpu.checked(|| compile(gpu.device(), self.name, self.compose(gpu.profile(), choices)))
        })
    }
}

fn compile(device: &wgpu::Device, name: &str, source: String) -> wgpu::ComputePipeline {
    let source = wgpu::ShaderSource::Wgsl(source.into());
    // Loop counters keep drivers from unrolling register tiles. Bounds checks stay on.
    let checks =
        wgpu::ShaderRuntimeChecks { force_loop_bounding: false, ..wgpu::ShaderRuntimeChecks::checked() };
    // SAFETY: every loop in `shaders/` ends whatever the caller's buffers hold, because its bound is a
    // constant, a parameter or an entry of a table that this crate wrote.
    let module = unsafe {
        device
            .create_shader_module_trusted(wgpu::ShaderModuleDescriptor { label: Some(name), source }, checks)
    };
    device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
        label: Some(name),
        layout: None,
        module: &module,
        entry_point: Some("main"),
        compilation_options: wgpu::PipelineCompilationOptions {
            zero_initialize_workgroup_memory: false,
            ..Default::default()
        },
        cache: None,
    })
}
