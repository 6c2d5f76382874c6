// The pixels of the disk of radius 1, from the corner of the square around it.

const TAPS = 5u;
const TAP_PLACES = array(vec2i(1, 0), vec2i(0, 1), vec2i(1, 1), vec2i(2, 1), vec2i(1, 2));

