//! Tile profiles: how the threads of a kernel share its work on each sort of device.

use std::fmt;

use super::unroll::unroll;
use super::wgsl;

/// How kernels are tiled. Every profile gives the same results, up to the rounding of float sums.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Profile {
    /// For GPUs with subgroups: threads exchange values through registers.
    Subgroup {
        /// The fewest lanes that a subgroup may have.
        narrowest: u32,
        /// The most lanes that a subgroup may have.
        widest: u32,
    },
    /// For any GPU: threads exchange values through workgroup memory.
    Workgroup,
    /// For software adapters, where barriers are dear: each thread works alone on a large tile.
    Software {
        /// Whether rows are loaded as 64-bit words, which takes `SHADER_INT64`.
        wide_loads: bool,
        /// The threads that share a vector register and can read each other's lanes, or 1 without subgroups.
        lanes: u32,
    },
}

/// The constants of a profile. Shaders see each under its name in capitals.
#[derive(Clone, Copy)]
pub(crate) struct Tiles {
    /// Threads in a workgroup.
    pub workgroup: u32,
    /// Threads that exchange values directly.
    pub team: u32,
    /// Threads that share a block of keys: a workgroup, or a single thread.
    pub crew: u32,
    /// Threads that share the rows of a score tile.
    pub score_lanes: u32,
    /// Rows in a score tile, which share each load of the pivot.
    pub score_rows: u32,
    /// Rows that a thread loads at once when it sums a class.
    pub sum_rows: u32,
    /// 16-byte chunks of each of those rows.
    pub sum_chunks: u32,
    /// Keys that a thread holds while its workgroup sorts a tile.
    pub sort_keys: u32,
    /// Columns that a thread slides a histogram down: 1, or 4 to share each load. Only a CPU has room for 4.
    pub slide_columns: u32,
}

/// Each team of a workgroup has 1 KiB of digit counters, and a workgroup can count on 16 KiB in all.
const TEAMS: u32 = 8;

impl Profile {
    /// The profiles that a device can run, the fastest first.
    pub(super) fn supported(device: &wgpu::Device) -> Vec<Self> {
        let info = device.adapter_info();
        let subgroup = Self::Subgroup { narrowest: info.subgroup_min_size, widest: info.subgroup_max_size };
        let mut profiles = Vec::from_iter(subgroup.runs_on(device).then_some(subgroup));
        profiles.push(Self::Workgroup);
        let software_rank = if info.device_type == wgpu::DeviceType::Cpu { 0 } else { profiles.len() };
        let wide_loads = device.features().contains(wgpu::Features::SHADER_INT64);
        let shuffling = Self::Software { wide_loads, lanes: info.subgroup_min_size };
        let software =
            if shuffling.runs_on(device) { shuffling } else { Self::Software { wide_loads, lanes: 1 } };
        profiles.insert(software_rank, software);
        profiles
    }

    pub(super) fn runs_on(self, device: &wgpu::Device) -> bool {
        match self {
            Self::Subgroup { narrowest, widest } => {
                let (info, tiles) = (device.adapter_info(), self.tiles());
                device.features().contains(wgpu::Features::SUBGROUP)
                    && narrowest.is_power_of_two()
                    && (tiles.score_lanes..=info.subgroup_min_size).contains(&narrowest)
                    && (info.subgroup_max_size..=tiles.workgroup).contains(&widest)
            }
            Self::Software { wide_loads, lanes } => {
                let (info, features) = (device.adapter_info(), device.features());
                let has_lanes = features.contains(wgpu::Features::SUBGROUP)
                    && info.device_type == wgpu::DeviceType::Cpu
                    && [info.subgroup_min_size, info.subgroup_max_size] == [lanes; 2]
                    && [4, 8, 16].contains(&lanes);
                (!wide_loads || features.contains(wgpu::Features::SHADER_INT64)) && (lanes == 1 || has_lanes)
            }
            Self::Workgroup => true,
        }
    }

    pub(crate) fn tiles(self) -> Tiles {
        let hardware = |team| Tiles {
            workgroup: TEAMS * team,
            team,
            crew: TEAMS * team,
            score_lanes: 8,
            score_rows: 4,
            sum_rows: 4,
            sum_chunks: 1,
            sort_keys: 12,
            slide_columns: 1,
        };
        match self {
            Self::Subgroup { narrowest, .. } => hardware(narrowest.min(32)),
            Self::Workgroup => hardware(16),
            Self::Software { .. } => Tiles {
                workgroup: 16,
                team: 1,
                crew: 1,
                score_lanes: 1,
                score_rows: 6,
                sum_rows: 1,
                sum_chunks: 4,
                sort_keys: 1,
                slide_columns: 4,
            },
        }
    }

    /// The profile and the tiles of a kernel whose workgroups on a GPU are one crew of this many threads.
    pub(super) fn narrowed(self, crew: u32) -> (Self, Tiles) {
        match self {
            Self::Software { .. } => (self, self.tiles()),
            _ => (Self::Workgroup, Tiles { workgroup: crew, crew, ..Self::Workgroup.tiles() }),
        }
    }

    /// A kernel's WGSL made whole: the constants, this profile's way to cooperate, and unrolled tiles.
    pub(super) fn specialize(self, tiles: Tiles, kernel: &str) -> String {
        let mut constants = vec![
            ("WORKGROUP", tiles.workgroup),
            ("TEAM", tiles.team),
            ("CREW", tiles.crew),
            ("SCORE_LANES", tiles.score_lanes),
            ("SCORE_ROWS", tiles.score_rows),
            ("SUM_ROWS", tiles.sum_rows),
            ("SUM_CHUNKS", tiles.sum_chunks),
            ("SORT_KEYS", tiles.sort_keys),
            ("SLIDE_COLUMNS", tiles.slide_columns),
        ];
        let cooperation = match self {
            Self::Subgroup { widest, .. } => {
                constants.push(("WIDEST_SUBGROUP", widest));
                wgsl!("lib/thread", "lib/crew", "lib/profile_subgroup")
            }
            Self::Workgroup => wgsl!("lib/thread", "lib/crew", "lib/profile_workgroup"),
            Self::Software { lanes: 1, .. } => wgsl!("lib/thread", "lib/profile_software", "lib/lanes_alone"),
            Self::Software { .. } => wgsl!("lib/thread", "lib/profile_software", "lib/lanes_subgroup"),
        };
        let chunk = match self {
            Self::Software { wide_loads: true, .. } => wgsl!("lib/chunk_wide"),
            _ => wgsl!("lib/chunk_words"),
        };
        let header: String =
            constants.iter().map(|(name, value)| format!("const {name} = {value}u;\n")).collect();
        // A CPU gathers twice as fast from a uniform buffer, where a GPU would take one lane at a time.
        let table_space = if tiles.crew == 1 { "uniform" } else { "storage" };
        unroll(&(header + cooperation + chunk + &kernel.replace("/* table */ storage", table_space)))
    }
}

impl fmt::Display for Profile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Subgroup { .. } => "subgroup",
            Self::Workgroup => "workgroup",
            Self::Software { .. } => "software",
        })
    }
}
