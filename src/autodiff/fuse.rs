//! Folds cheap ops into the op before them.

use super::Value;
use super::graph::{Input, Node};
use super::ops::{Concat, Identity, Pool, Pooling};

/// The same computation in fewer nodes. The inputs keep their order, and the output stays last.
pub fn fuse(nodes: &[Node]) -> Vec<Node> {
    let readers = count_readers(nodes);
    let mut fused: Vec<Option<Node>> = Vec::new();
    for node in nodes {
        let into_producer = |node: &Node| {
            let &Value(input) = node.inputs.first().filter(|input| readers[input.0] == 1)?;
            Some((input, join(fused[input].as_ref()?, node)?))
        };
        // The joined node takes the later place, where its residual is known.
        match into_producer(node).or_else(|| into_producer(&swapped(node)?)) {
            Some((producer, joined)) => {
                fused[producer] = None;
                fused.push(Some(joined));
            }
            None => fused.push(Some(node.clone())),
        }
    }
    renumber(fused)
}

pub fn count_readers(nodes: &[Node]) -> Vec<usize> {
    let mut readers = vec![0; nodes.len()];
    nodes.iter().flat_map(Node::reads).for_each(|value| readers[value.0] += 1);
    readers
}

/// A sum with its terms the other way round.
fn swapped(node: &Node) -> Option<Node> {
    Some(Node { inputs: vec![node.residual?], residual: Some(node.inputs[0]), ..node.clone() })
}

fn join(first: &Node, second: &Node) -> Option<Node> {
    if first.op_as::<Input>().is_some() || first.op_as::<Concat>().is_some() {
        return None;
    }
    if let Some(pool) = second.op_as::<Pool>() {
        // A bias may come before or after any pooling, but ReLU only before or after a maximum.
        let commutes = first.residual.is_none() && (!first.rectifies || pool.kind == Pooling::Max);
        let op = first.op.pooled(pool).filter(|_| commutes)?;
        return Some(Node { op, shape: second.shape, ..first.clone() });
    }
    let stages = |node: &Node| [node.bias.is_some(), node.residual.is_some(), node.rectifies];
    let last_of_first = stages(first).iter().rposition(|&stage| stage);
    let first_of_second = stages(second).iter().position(|&stage| stage);
    (second.op_as::<Identity>().is_some() && last_of_first < first_of_second).then(|| Node {
        bias: first.bias.or(second.bias),
        residual: first.residual.or(second.residual),
        rectifies: first.rectifies || second.rectifies,
        ..first.clone()
    })
}

fn renumber(nodes: Vec<Option<Node>>) -> Vec<Node> {
    let (mut kept, mut places) = (Vec::new(), Vec::new());
    for node in nodes {
        places.push(Value(kept.len()));
        if let Some(mut node) = node {
            node.inputs.iter_mut().chain(&mut node.residual).for_each(|value| *value = places[value.0]);
            kept.push(node);
        }
    }
    kept
}
