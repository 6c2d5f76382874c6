// What batch norm's kernels share. Its `terms` have a row of each of these, for every channel.

const MEAN = 0u;
// The weight over the standard deviation, and 1 over it.
const GAIN = 1u;
const PRECISION = 2u;
const SHIFT = 3u;
// The input's gradient is GAIN · gradient + SLOPE · (input − MEAN) + OFFSET.
const SLOPE = 2u;
const OFFSET = 3u;

