//! `gpu-entsel devices`

use super::terminal;
use crate::Result;
use crate::gpu::devices;

pub fn run(json: bool) -> Result<()> {
    let devices = devices()?;
    if json {
        return terminal::print_json(&serde_json::json!({ "devices": devices }));
    }
    let rows = devices.into_iter().enumerate().map(|(index, device)| {
        [index.to_string(), device.name, device.backend, device.kind.to_string(), device.driver]
    });
    terminal::print_lines(&terminal::table(&["index", "name", "backend", "kind", "driver"], &[0], rows))
}
