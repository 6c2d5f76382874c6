//! Gathering, random keys, ranks and evenly spaced picks.

use fastrand::Rng;
use proptest::collection::vec;
use proptest::prelude::*;

use super::harness::{assert_same, devices, in_every_profile, run, seeded};
use super::reference;
use crate::gpu::Gpu;
use crate::kernels::{gather, random_keys, ranks, spread, total};

fn check_spread(gpu: &Gpu, lengths: &[u32], quotas: &[u32]) {
    let entries: Vec<u32> = (0..total(lengths) as u32).rev().collect();
    let (mut rest, mut expected) = (&entries[..], Vec::new());
    for (&len, &quota) in lengths.iter().zip(quotas) {
        let segment = rest.split_off(..len as usize).unwrap();
        expected.extend(reference::spread(len, quota).map(|place| segment[place]));
    }
    in_every_profile(gpu, |gpu| {
        let taken = run(gpu, |recording| spread(recording, &gpu.upload(&entries)?, lengths, quotas));
        assert_same(gpu, &gpu.download(&taken).unwrap(), &expected);
    });
}

proptest! {
    #![proptest_config(seeded(30))]

    #[test]
    fn spread_matches_the_reference(lengths in vec(prop_oneof![0..3u32, 3..500u32], 0..20), seed: u64) {
        let rng = &mut Rng::with_seed(seed);
        let quotas: Vec<_> = lengths.iter().map(|&len| rng.u32(..=len)).collect();
        check_spread(&devices().standard, &lengths, &quotas);
    }

    #[test]
    fn random_keys_match_the_reference(indices in vec(any::<u32>(), 0..300), seed: u64) {
        let expected: Vec<_> = indices.iter().map(|&index| reference::random_key(index, seed)).collect();
        in_every_profile(&devices().standard, |gpu| {
            let keys = run(gpu, |recording| random_keys(recording, &gpu.upload(&indices)?, seed));
            assert_same(gpu, &gpu.download(&keys).unwrap(), &expected);
        });
    }

    #[test]
    fn gather_and_ranks_follow_a_permutation(counts in vec(prop_oneof![0..2u32, 2..300u32], 0..6), seed: u64) {
        let mut order: Vec<u32> = (0..total(&counts) as u32).collect();
        Rng::with_seed(seed).shuffle(&mut order);
        let source: Vec<f32> = (0..order.len()).map(|index| index as f32 / 2.0).collect();
        let (labels, places): (Vec<u32>, Vec<u32>) =
            (0..).zip(&counts).flat_map(|(label, &count)| (0..count).map(move |place| (label, place))).unzip();

        in_every_profile(&devices().cramped, |gpu| {
            let indices = gpu.upload(&order).unwrap();
            let gathered = run(gpu, |recording| gather(recording, &gpu.upload(&source)?, &indices));
            let halves: Vec<_> = order.iter().map(|&index| index as f32 / 2.0).collect();
            assert_same(gpu, &gpu.download(&gathered).unwrap(), &halves);

            let ranks = run(gpu, |recording| ranks(recording, &indices, &gpu.upload(&labels)?, &counts));
            let ranks = gpu.download(&ranks).unwrap();
            assert_same(gpu, &order.iter().map(|&index| ranks[index as usize]).collect::<Vec<_>>(), &places);
        });
    }
}

#[test]
fn spread_needs_more_than_32_bits() {
    check_spread(&devices().standard, &[3, 1_000_003], &[1, 333_331]);
}

#[test]
fn random_keys_are_the_published_philox_values() {
    // The known answers of Random123 for Philox-2×32-10: counter, key, first word of the result.
    let answers = [
        ([0, 0], 0, 0xff1d_ae59),
        ([u32::MAX, u32::MAX], u32::MAX, 0x2c3f_628b),
        ([0x243f_6a88, 0x85a3_08d3], 0x1319_8a2e, 0xdd7c_e038),
    ];
    in_every_profile(&devices().standard, |gpu| {
        for ([index, seed_high], seed_low, expected) in answers {
            let seed = u64::from(seed_high) << 32 | u64::from(seed_low);
            let keys = run(gpu, |recording| random_keys(recording, &gpu.upload(&[index])?, seed));
            assert_same(gpu, &gpu.download(&keys).unwrap(), &[expected]);
        }
    });
}
