// The table of class sums: [class][chunk][slot], each a 64-bit integer stored as (low, high).
// A pixel has one slot. A float has two, a coarse and a fine one, which hold 44 bits between them.

const CHUNK_SLOTS = select(CHUNK_VALUES, 8u, ELEMENT == F32);
// Fine steps in a coarse step: 2²².
const FINE_STEPS = 4194304.0;

