//! Sort and top-k.

use std::cmp::Ordering;

use fastrand::Rng;
use proptest::prelude::*;

use super::harness::{CRAMPED_BYTES, assert_same, devices, in_every_profile, run, seeded};
use super::reference;
use crate::gpu::Gpu;
use crate::kernels::{Key, Order, Pairs, Segmented, sort, top_k, total};

#[derive(Clone, Copy, Debug)]
enum Keys {
    /// Any bits, so for floats NaNs too.
    Any,
    /// Few values, spread over all four digits.
    Tied,
    /// Equal in all but the last digit.
    Close,
    /// Zeros, infinities and the ends of each type.
    Extreme,
    Equal,
}

#[derive(Clone, Debug)]
struct Case {
    lengths: Vec<u32>,
    keys: Keys,
    order: Order,
    with_values: bool,
    seed: u64,
}

impl Case {
    fn of(lengths: Vec<u32>, keys: Keys) -> Self {
        Self { lengths, keys, order: Order::Ascending, with_values: true, seed: 0 }
    }

    /// Checks the sort and the top-k of the same keys, read as `K`.
    fn check<K: Key>(&self, gpu: &Gpu, compare: fn(&K, &K) -> Ordering) {
        let Self { ref lengths, order, with_values, .. } = *self;
        let rng = &mut Rng::with_seed(self.seed);
        let bits: Vec<_> = (0..total(lengths)).map(|_| self.key(rng)).collect();
        let values: Vec<_> =
            (0..bits.len() as u32).map(|at| if with_values { rng.u32(..) } else { at }).collect();
        let keep: Vec<_> =
            lengths.iter().map(|&len| rng.choice([0, len.min(1), len, len / 3, len / 2]).unwrap()).collect();
        let keep = if let [len] = lengths[..] { vec![rng.u32(len.min(1)..=len)] } else { keep };

        let keys: &[K] = bytemuck::cast_slice(&bits);
        let segments = reference::sorted_segments(keys, lengths, |a, b| match order {
            Order::Ascending => compare(a, b),
            Order::Descending => compare(b, a),
        });
        let pair = |&at: &u32| (bits[at as usize], values[at as usize]);
        let sorted: Vec<_> = segments.iter().flatten().map(pair).collect();
        let top = segments.iter().zip(&keep).flat_map(|(segment, &keep)| &segment[..keep as usize]);
        let top = as_sets(top.map(pair).collect(), &keep);

        in_every_profile(gpu, |gpu| {
            let (keys, values) = (gpu.upload(keys).unwrap(), gpu.upload(&values).unwrap());
            let input = Segmented { keys: &keys, values: with_values.then_some(&values), lengths, order };
            let (all, best) = (Pairs::new(gpu, bits.len()).unwrap(), Pairs::new(gpu, top.len()).unwrap());
            run(gpu, |recording| sort(recording, input, &all));
            run(gpu, |recording| top_k(recording, input, &keep, &best));
            assert_same(gpu, &download(gpu, &all), &sorted);
            assert_same(gpu, &as_sets(download(gpu, &best), &keep), &top);
            assert_same(gpu, &gpu.download(&keys.cast()).unwrap(), &bits);
        });
    }

    fn key(&self, rng: &mut Rng) -> u32 {
        const INFINITY: u32 = f32::INFINITY.to_bits();
        match self.keys {
            Keys::Any => rng.u32(..),
            Keys::Tied => rng.u32(..) & 0x8101_0180,
            Keys::Close => 0xbf80_1200 | rng.u32(..256),
            Keys::Extreme => {
                rng.choice([0, 1, INFINITY, u32::MAX >> 1]).unwrap() | u32::from(rng.bool()) << 31
            }
            Keys::Equal => u32::MAX,
        }
    }
}

fn download<K: Key>(gpu: &Gpu, pairs: &Pairs<K>) -> Vec<(u32, u32)> {
    gpu.download(&pairs.keys.cast()).unwrap().into_iter().zip(gpu.download(&pairs.values).unwrap()).collect()
}

/// Top-k promises no order within a segment.
fn as_sets(mut pairs: Vec<(u32, u32)>, lengths: &[u32]) -> Vec<(u32, u32)> {
    let mut rest = &mut pairs[..];
    for &len in lengths {
        rest.split_off_mut(..len as usize).unwrap().sort_unstable();
    }
    pairs
}

fn any_case() -> impl Strategy<Value = Case> {
    let length = prop_oneof![0..4u32, 4..256u32, 255..260u32, 260..9000u32];
    let keys = proptest::sample::select(&[Keys::Any, Keys::Tied, Keys::Close, Keys::Extreme, Keys::Equal]);
    let order = proptest::sample::select(&[Order::Ascending, Order::Descending]);
    (proptest::collection::vec(length, 0..8), keys, order, any::<bool>(), any::<u64>()).prop_map(
        |(lengths, keys, order, with_values, seed)| Case { lengths, keys, order, with_values, seed },
    )
}

proptest! {
    #![proptest_config(seeded(30))]

    #[test]
    fn u32_keys_match_the_reference(case in any_case()) {
        case.check(&devices().standard, u32::cmp);
    }

    #[test]
    fn i32_keys_match_the_reference(case in any_case()) {
        case.check(&devices().standard, i32::cmp);
    }

    #[test]
    fn f32_keys_match_the_reference(case in any_case()) {
        case.check(&devices().standard, f32::total_cmp);
    }
}

#[test]
fn lengths_at_the_edges() {
    for lengths in [vec![], vec![0], vec![1], vec![256], vec![257], vec![0, 0, 1, 0, 1537, 0, 769, 3073]] {
        Case::of(lengths.clone(), Keys::Any).check(&devices().standard, u32::cmp);
        Case::of(lengths, Keys::Equal).check(&devices().standard, u32::cmp);
    }
}

#[test]
fn one_segment_of_many_tiles_for_each_block() {
    Case::of(vec![1_700_001], Keys::Any).check(&devices().standard, f32::total_cmp);
    Case::of(vec![200_001], Keys::Tied).check(&devices().standard, i32::cmp);
}

#[test]
fn a_hundred_thousand_segments() {
    let rng = &mut Rng::with_seed(0);
    let lengths = (0..100_000).map(|index| if index % 1000 == 0 { 300 + index / 20 } else { rng.u32(..8) });
    Case::of(lengths.collect(), Keys::Tied).check(&devices().standard, f32::total_cmp);
}

#[test]
fn keys_that_fill_a_binding_leave_room_for_the_tables() {
    let keys = CRAMPED_BYTES / 4;
    for len in [1, 257, keys] {
        Case::of(vec![len as u32; keys / len], Keys::Any).check(&devices().cramped, u32::cmp);
    }
}
