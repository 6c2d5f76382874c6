//! Writes out the loops over register tiles.
//!
//! WGSL cannot ask for unrolling, and a driver that leaves such a loop rolled keeps the tile in memory.

const MARK: &str = "/* unroll */ for (var ";

/// Replaces each `/* unroll */ for (var i = 0u; i < NAME; i++) { … }` by its body, once for each `i`.
/// The shader must declare `NAME` as in `const NAME = 4u;`, and the body must not `break` or `continue`.
pub(super) fn unroll(shader: &str) -> String {
    let constant = |line| {
        let (name, value) = str::strip_prefix(line, "const ")?.strip_suffix("u;")?.split_once(" = ")?;
        Some((name, value.parse().ok()?))
    };
    unroll_with(shader, &Vec::from_iter(shader.lines().filter_map(constant)))
}

fn unroll_with(source: &str, constants: &[(&str, u32)]) -> String {
    let Some((before, marked)) = source.split_once(MARK) else {
        return source.to_owned();
    };
    let (header, rest) = marked.split_once('{').expect("a loop has a body");
    let (index, _) = header.split_once(' ').expect("a loop declares its index");
    let bounds_it =
        |(name, _): &&(&str, u32)| header == format!("{index} = 0u; {index} < {name}; {index}++) ");
    let &(_, count) =
        constants.iter().find(bounds_it).expect("an unrolled loop counts up to a tile constant");

    let mut depth = 1;
    let closes_loop = |c| {
        depth += i32::from(c == '{') - i32::from(c == '}');
        depth == 0
    };
    let (body, after) = rest.split_once(closes_loop).expect("a loop's braces match");
    let body = unroll_with(body, constants);
    let copies: String = (0..count).map(|value| format!("{{ const {index} = {value}u;{body}}}")).collect();
    format!("{before}{copies}{}", unroll_with(after, constants))
}

#[test]
fn nested_loops_are_written_out() {
    let source =
        "a /* unroll */ for (var i = 0u; i < N; i++) {/* unroll */ for (var j = 0u; j < M; j++) {if x {}}} z";
    assert_eq!(
        unroll_with(source, &[("M", 1), ("N", 2)]),
        "a { const i = 0u;{ const j = 0u;if x {}}}{ const i = 1u;{ const j = 0u;if x {}}} z"
    );
}
