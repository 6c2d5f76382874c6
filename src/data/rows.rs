//! Rows of numbers, as their source holds them.

use std::sync::Arc;

use super::codec::Codec;
use super::store::Store;
use crate::Result;

/// What one thread reads at a time, which stays in its cache.
const PIECE_BYTES: usize = 1 << 18;
/// Reading across a gap of this size costs less than a second call to the system.
const GAP_BYTES: usize = 1 << 13;

/// Rows that lie one after the other in a store.
#[derive(Clone)]
pub(super) struct Block {
    pub store: Arc<dyn Store>,
    pub codec: Codec,
    pub len: usize,
}

/// Rows of one length, in blocks that may each have their own store and type.
#[derive(Clone)]
pub(super) struct Rows {
    /// The values in a row.
    pub values: usize,
    /// Bytes before each row that are no part of it.
    pub prefix: usize,
    blocks: Vec<Block>,
    /// The first row of each block, and then the number of rows.
    starts: Vec<usize>,
    codec: Codec,
}

impl Rows {
    pub fn new(values: usize, blocks: Vec<Block>) -> Self {
        let mut starts = vec![0];
        blocks.iter().for_each(|block| starts.push(starts[starts.len() - 1] + block.len));
        let codec = blocks.iter().map(|block| block.codec).reduce(Codec::wider).unwrap_or(Codec::of::<u8>());
        Self { values, prefix: 0, blocks, starts, codec }
    }

    pub fn len(&self) -> usize {
        self.starts[self.blocks.len()]
    }

    pub fn blocks(&self) -> &[Block] {
        &self.blocks
    }

    /// A type that holds the values of every block.
    pub fn codec(&self) -> Codec {
        self.codec
    }

    /// How many rows a thread should take at a time.
    pub fn piece_rows(&self) -> usize {
        PIECE_BYTES.div_ceil(self.stride(self.codec))
    }

    /// Whether all the blocks together are just an array of this type.
    pub fn is_array_of(&self, codec: Codec) -> bool {
        self.prefix == 0 && self.blocks().iter().all(|block| block.codec == codec)
    }

    /// Fills `target` from that array, from its byte `start` on.
    pub fn read_array(&self, mut start: usize, mut target: &mut [u8]) -> Result<()> {
        let stride = self.stride(self.codec);
        while !target.is_empty() {
            let block = self.block_of(start / stride);
            let len = target.len().min(self.starts[block + 1] * stride - start);
            let (here, rest) = target.split_at_mut(len);
            self.blocks[block].store.read(start - self.starts[block] * stride, here)?;
            (start, target) = (start + len, rest);
        }
        Ok(())
    }

    /// Shows `visit` each of the `wanted` rows, which ascend.
    pub fn visit(&self, mut wanted: &[u32], mut visit: impl FnMut(Codec, &[u8])) -> Result<()> {
        while let Some(&first) = wanted.first() {
            let block = self.block_of(first as usize);
            let Block { store, codec, .. } = &self.blocks[block];
            let stride = self.stride(*codec);
            let end = self.starts[block + 1].min(first as usize + self.piece_rows());
            let is_near = |pair: &&[u32]| {
                (pair[1] as usize) < end && (pair[1] - pair[0] - 1) as usize * stride <= GAP_BYTES
            };
            let (span, rest) = wanted.split_at(1 + wanted.windows(2).take_while(is_near).count());
            let start = |row: u32| (row - first) as usize * stride;
            let bytes = store
                .bytes((first as usize - self.starts[block]) * stride, start(span[span.len() - 1] + 1))?;
            span.iter().for_each(|&row| visit(*codec, &bytes[start(row) + self.prefix..start(row + 1)]));
            wanted = rest;
        }
        Ok(())
    }

    fn stride(&self, codec: Codec) -> usize {
        self.prefix + self.values * codec.value_bytes
    }

    fn block_of(&self, row: usize) -> usize {
        self.starts.partition_point(|&start| start <= row) - 1
    }
}
