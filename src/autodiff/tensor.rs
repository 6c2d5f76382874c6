//! Tensors as views of buffers that do not exist yet. `shaders/lib/tensor.wgsl` has their layout.

use crate::Shape;
use crate::gpu::params;

/// The quads that this many channels take up.
pub fn quads(channels: usize) -> usize {
    channels.div_ceil(4)
}

params! {
    pub struct View { offset: u32, stride: u32, rows: u32, quads: u32 }
}

impl View {
    /// Rows that follow each other without a gap. One too large to bind is only ever planned, and refused.
    pub fn packed(rows: usize, quads: usize) -> Self {
        let [rows, quads] = [rows, quads].map(|count| count.min(u32::MAX as usize) as u32);
        Self { offset: 0, stride: quads, rows, quads }
    }
}

/// A buffer of a [`Program`](super::program::Program).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Memory(pub usize);

#[derive(Clone, Copy, Debug)]
pub struct Tensor {
    pub memory: Memory,
    pub view: View,
}

impl Tensor {
    pub fn rows(self) -> usize {
        self.view.rows as usize
    }

    pub fn quads(self) -> usize {
        self.view.quads as usize
    }

    /// Some of its channels, from a quad on.
    pub fn slice(self, first_quad: usize, shape: Shape) -> Self {
        let (offset, quads) =
            (self.view.offset.wrapping_add(first_quad as u32), quads(shape.channels) as u32);
        Self { view: View { offset, quads, ..self.view }, ..self }
    }

    pub fn is_packed(self) -> bool {
        self.view.stride == self.view.quads
    }

    /// A packed tensor in another number of rows.
    pub fn reshaped(self, rows: usize) -> Self {
        Self {
            view: View { offset: self.view.offset, ..View::packed(rows, self.rows() * self.quads() / rows) },
            ..self
        }
    }
}

params! {
    pub struct SinkParams {
        output: View,
        addend: View,
        gate: View,
        bias: u32,
        has_bias: u32,
        rectifies: u32,
        unused: u32,
    }
}

/// Where a kernel's result goes, and what happens to it on the way, in this order.
#[derive(Clone, Copy, Debug)]
pub struct Sink {
    /// A row of the parameters to add to every row.
    pub bias: Option<View>,
    pub addend: Option<Tensor>,
    /// The result is zero wherever this is not positive.
    pub gate: Option<Tensor>,
    pub rectifies: bool,
    pub output: Tensor,
}

impl From<Tensor> for Sink {
    fn from(output: Tensor) -> Self {
        Self { bias: None, addend: None, gate: None, rectifies: false, output }
    }
}

impl Sink {
    pub fn params(&self) -> SinkParams {
        let view = |tensor: Option<Tensor>| tensor.map(|tensor| tensor.view).unwrap_or_default();
        SinkParams {
            output: self.output.view,
            addend: view(self.addend),
            gate: view(self.gate),
            bias: self.bias.unwrap_or_default().offset,
            has_bias: self.bias.is_some().into(),
            rectifies: self.rectifies.into(),
            unused: 0,
        }
    }
}
