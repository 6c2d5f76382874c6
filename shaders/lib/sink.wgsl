// How an op writes its result, which is where fusion happens. Forward, a bias, a residual and ReLU ride
// on the store. Backward, the gradient so far does, and the gate of the ReLU that made the op's input.

struct Sink {
    output: View,
    // Each of these is absent if it has no rows.
    addend: View,
    gate: View,
    // Within `parameters`.
    bias: u32,
    has_bias: u32,
    rectifies: u32,
    unused: u32,
}

@group(0) @binding(1) var<storage> addends_of_sink: array<Chunk>;
@group(0) @binding(2) var<storage> gates: array<Chunk>;
@group(0) @binding(3) var<storage> parameters: array<Chunk>;
@group(0) @binding(4) var<storage, read_write> outputs: array<Chunk>;

// One quad of the output's channels.
struct Outlet {
    quad: u32,
    bias: vec4f,
}

fn open_outlet(quad: u32) -> Outlet {
    var outlet = Outlet(quad, vec4f());
    if params.sink.has_bias != 0u {
        outlet.bias = floats(parameters[params.sink.bias + quad]);
    }
    return outlet;
}

fn emit(outlet: Outlet, row: u32, result: vec4f) {
    let sink = params.sink;
    var value = result + outlet.bias;
    if sink.addend.rows != 0u {
        value += floats(addends_of_sink[place(sink.addend, row, outlet.quad)]);
    }
    if sink.gate.rows != 0u {
        value = select(vec4f(), value, floats(gates[place(sink.gate, row, outlet.quad)]) > vec4f());
    }
    if sink.rectifies != 0u {
        // Not `max`, which would hide a NaN.
        value = select(value, vec4f(), value < vec4f());
    }
    outputs[place(sink.output, row, outlet.quad)] = from_floats(value);
}

// For kernels that walk down the rows of their output.
fn share_of_output(thread: Thread, run: u32) -> Share {
    return share_of(thread, params.sink.output.rows, params.sink.output.quads, run);
}

