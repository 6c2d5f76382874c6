//! Divides segments among threads.

use crate::gpu::{Profile, params};

params! {
    /// A run of keys within one segment; see `lib/radix.wgsl`.
    pub(in crate::kernels) struct Block {
        start: u32,
        len: u32,
        owner: u32,
        output: u32,
        keep: u32,
    }
}

pub(super) const DIGITS: usize = 256;

/// Segments up to this long are ranked by comparing every pair. Because longer ones have at least as
/// many keys as digits, the histograms never need more room than the keys.
const SHORT: u32 = DIGITS as u32;

pub(super) struct Plan {
    /// The short segments that have anything to give.
    pub short: Vec<Block>,
    /// The blocks of the long ones.
    pub blocks: Vec<Block>,
    /// The first block of each long segment, and then the number of blocks.
    pub first_blocks: Vec<u32>,
}

impl Plan {
    /// Plans for segments of these lengths, of which so many keys each are written out.
    pub fn new(profile: Profile, lengths: &[u32], keep: &[u32]) -> Self {
        let block_len = block_len(profile, lengths.iter().sum());
        let mut plan = Self { short: Vec::new(), blocks: Vec::new(), first_blocks: vec![0] };
        let (mut start, mut output) = (0, 0);
        for (&len, &keep) in lengths.iter().zip(keep) {
            if keep > 0 && len <= SHORT {
                plan.short.push(Block { start, len, owner: 0, output, keep });
            } else if keep > 0 {
                let owner = plan.long_segments() as u32;
                let block =
                    |at| Block { start: start + at, len: block_len.min(len - at), owner, output, keep };
                plan.blocks.extend((0..len).step_by(block_len as usize).map(block));
                plan.first_blocks.push(plan.blocks.len() as u32);
            }
            start += len;
            output += keep;
        }
        plan
    }

    pub fn long_segments(&self) -> usize {
        self.first_blocks.len() - 1
    }
}

/// Enough blocks to fill the device, and no more, since each adds a histogram to scan.
fn block_len(profile: Profile, keys: u32) -> u32 {
    let tiles = profile.tiles();
    if tiles.crew == 1 {
        // No power of two, which would put all lanes in one cache set; and far below Mesa's loop limit.
        const STEP: u32 = 528;
        STEP * keys.div_ceil(STEP * 256).clamp(1, 16)
    } else {
        let tile = tiles.workgroup * tiles.sort_keys;
        tile * keys.div_ceil(tile * 1024).clamp(1, 32)
    }
}
